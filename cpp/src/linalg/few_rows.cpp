// A B' where A has one or two rows. That takes as long as reading B does, so B is read once, and
// several of its rows at a time hide the latency of addition.
#include <algorithm>

#include "base/dispatch.hpp"
#include "linalg/blas.hpp"

namespace pvcore {
namespace {

constexpr int kRowsAtOnce = 4, kDotLanes = 8;  // Their partial sums fit in vector registers.

template <class T>
struct StridedRows {
  T* values;
  Index stride;
  PVCORE_INLINE T* operator[](Index row) const { return values + row * stride; }
};

// The last group repeats its last row, so that every row is rounded alike.
template <int kSamples>
PVCORE_INLINE void dots_of_rows(StridedRows<const double> a, StridedRows<const double> b,
                                Index n_rows, Index n, StridedRows<double> out) {
  for (Index first = 0; first < n_rows; first += kRowsAtOnce) {
    const Index count = std::min<Index>(kRowsAtOnce, n_rows - first);
    const double* rows[kRowsAtOnce];
    for (Index r = 0; r < kRowsAtOnce; ++r) rows[r] = b[first + std::min(r, count - 1)];
    double sums[kRowsAtOnce][kSamples][kDotLanes] = {};
    Index i = 0;
    for (; i + kDotLanes <= n; i += kDotLanes) {
      for (int r = 0; r < kRowsAtOnce; ++r) {
#pragma omp simd
        for (int lane = 0; lane < kDotLanes; ++lane) {
          const double value = rows[r][i + lane];
          sums[r][0][lane] += a[0][i + lane] * value;
          if constexpr (kSamples > 1) sums[r][1][lane] += a[1][i + lane] * value;
        }
      }
    }
    for (Index r = 0; r < count; ++r) {
      for (int sample = 0; sample < kSamples; ++sample) {
        const double* s = sums[r][sample];
        double total = ((s[0] + s[4]) + (s[2] + s[6])) + ((s[1] + s[5]) + (s[3] + s[7]));
        for (Index k = i; k < n; ++k) total += a[sample][k] * rows[r][k];
        out[sample][first + r] = total;
      }
    }
  }
}

PVCORE_CLONES void cloned_dots(StridedRows<const double> a, Index n_samples,
                               StridedRows<const double> b, Index n_rows, Index n,
                               StridedRows<double> out) {
  if (n_samples == 1) dots_of_rows<1>(a, b, n_rows, n, out);
  if (n_samples == 2) dots_of_rows<2>(a, b, n_rows, n, out);
}

}  // namespace

void project_rows(const MatView& a, const MatView& b, MatRef out) {
  if (a.rows() > 2) return gemm<double>(Layout::kABt, a, b, out);
  cloned_dots({a.data(), a.outerStride()}, a.rows(), {b.data(), b.outerStride()}, b.rows(),
              a.cols(), {out.data(), out.outerStride()});
}

}  // namespace pvcore
