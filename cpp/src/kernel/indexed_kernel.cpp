#include "kernel/indexed_kernel.hpp"

#include "base/dispatch.hpp"

namespace pvcore {
namespace {

template <class T>
PVCORE_INLINE void row_loop(const T* p, const T* q, const std::int32_t* a, const std::int32_t* b,
                            T* out, Index n) {
#pragma omp simd
  for (Index k = 0; k < n; ++k) {
    const T straight = p[a[k]] + q[b[k]], crossed = p[b[k]] + q[a[k]];
    out[k] = pair_kernel(straight + crossed, straight - crossed);
  }
}

template <class T>
PVCORE_INLINE void combine_loop(const T* ss, const T* tt, T* out, Index n) {
#pragma omp simd
  for (Index k = 0; k < n; ++k) out[k] = pair_kernel(ss[k], tt[k]);
}

}  // namespace

PVCORE_CLONES void indexed_row(const float* gram_p, const float* gram_q, const PairColumns& columns,
                               float* out) {
  row_loop(gram_p, gram_q, columns.first.data(), columns.second.data(), out,
           static_cast<Index>(columns.first.size()));
}
PVCORE_CLONES void indexed_row(const double* gram_p, const double* gram_q,
                               const PairColumns& columns, double* out) {
  row_loop(gram_p, gram_q, columns.first.data(), columns.second.data(), out,
           static_cast<Index>(columns.first.size()));
}

PVCORE_CLONES void combine_products(const float* ss, const float* tt, float* out, Index n) {
  combine_loop(ss, tt, out, n);
}
PVCORE_CLONES void combine_products(const double* ss, const double* tt, double* out, Index n) {
  combine_loop(ss, tt, out, n);
}

}  // namespace pvcore
