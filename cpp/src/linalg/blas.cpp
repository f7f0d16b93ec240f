#include "linalg/blas.hpp"

#include <climits>

#include "base/checks.hpp"
#include "base/dispatch.hpp"
#include "base/parallel.hpp"
#include "linalg/packed_product.hpp"

#ifdef PVCORE_SYSTEM_BLAS
#include "linalg/system_blas.hpp"
#endif

namespace pvcore {
namespace {

BlasTable& table() {
#ifdef PVCORE_SYSTEM_BLAS
  static BlasTable current = system_blas::table();
#else
  static BlasTable current;
#endif
  return current;
}

int narrow(Index size) {
  require(size <= INT_MAX, "a matrix side of ", size, " is beyond the limit of 2^31 - 1");
  return static_cast<int>(size);
}

// Returns false where the processor has no such product.
template <class T>
bool multiply_packed(Layout layout, const DenseView<T>& a, const DenseView<T>& b, DenseRef<T> out,
                     T alpha, T beta, bool upper) {
  const auto multiply = packed_product<T>();
  if (!multiply || a.size() == 0 || out.size() == 0) return false;
  const auto strided = [](const DenseView<T>& m, bool flip) {
    return flip ? Strided<T>{m.data(), 1, m.outerStride()}
                : Strided<T>{m.data(), m.outerStride(), 1};
  };
  if (beta != 0 && beta != 1) out *= beta;
  multiply({strided(a, layout == Layout::kAtB), strided(b, layout == Layout::kABt), out.data(),
            out.rows(), out.cols(), layout == Layout::kAtB ? a.rows() : a.cols(), out.outerStride(),
            alpha, upper, beta == 0});
  return true;
}

}  // namespace

void set_blas(const BlasTable& replacement) { table() = replacement; }

Config config() {
#ifdef _OPENMP
  const bool openmp = true;
#else
  const bool openmp = false;
#endif
  // From version 5 on, Eigen's "world" number is no longer part of its name.
  const std::string world = EIGEN_MAJOR_VERSION >= 5 ? "" : "3.";
  const std::string eigen =
      world + std::to_string(EIGEN_MAJOR_VERSION) + "." + std::to_string(EIGEN_MINOR_VERSION);
  const bool packed = !table().float64.gemm && packed_product<double>();
  return {packed ? "built-in" : table().name, eigen, instruction_set(), openmp, thread_count({})};
}

template <>
const BlasRoutines<float>& blas() {
  return table().float32;
}
template <>
const BlasRoutines<double>& blas() {
  return table().float64;
}

template <class T>
void gemm(Layout layout, const DenseView<T>& a, const DenseView<T>& b, DenseRef<T> out, T alpha,
          T beta) {
  const Index depth = layout == Layout::kAtB ? a.rows() : a.cols();
  if (out.size() == 0) return;
  if (blas<T>().gemm && depth > 0) {
    // Read column-major, the product is out' = B' A'.
    char flip_a = layout == Layout::kAtB ? 'T' : 'N', flip_b = layout == Layout::kABt ? 'T' : 'N';
    int m = narrow(out.cols()), n = narrow(out.rows()), k = narrow(depth);
    int lda = narrow(a.outerStride()), ldb = narrow(b.outerStride());
    int ldc = narrow(out.outerStride());
    blas<T>().gemm(&flip_b, &flip_a, &m, &n, &k, &alpha, const_cast<T*>(b.data()), &ldb,
                   const_cast<T*>(a.data()), &lda, &beta, out.data(), &ldc);
    return;
  }
  if (multiply_packed<T>(layout, a, b, out, alpha, beta, false)) return;
  if (beta == 0) {
    out.setZero();
  } else if (beta != 1) {
    out *= beta;
  }
  if (depth == 0) return;
  if (layout == Layout::kAB) out.noalias() += alpha * a * b;
  if (layout == Layout::kABt) out.noalias() += alpha * a * b.transpose();
  if (layout == Layout::kAtB) out.noalias() += alpha * a.transpose() * b;
}

template void gemm(Layout, const DenseView<float>&, const DenseView<float>&, DenseRef<float>, float,
                   float);
template void gemm(Layout, const MatView&, const MatView&, MatRef, double, double);

template <class T>
void syrk(Layout layout, const DenseView<T>& a, DenseRef<T> out, T alpha, T beta) {
  const Index depth = layout == Layout::kAtB ? a.rows() : a.cols();
  if (!blas<T>().syrk || depth == 0 || out.size() == 0) {
    if (multiply_packed<T>(layout, a, a, out, alpha, beta, true)) return;
    constexpr Index kStripRows = 128;  // each starts at the diagonal, which skips most of the rest
    const auto part = [&](Index first, Index count) {
      return layout == Layout::kAtB ? a.block(0, first, depth, count)
                                    : a.block(first, 0, count, depth);
    };
    for (Index first = 0; first < out.rows(); first += kStripRows) {
      const Index width = out.cols() - first, height = std::min(kStripRows, width);
      gemm<T>(layout, part(first, height), part(first, width),
              out.block(first, first, height, width), alpha, beta);
    }
    return;
  }
  // Read column-major, the upper triangle is the lower one.
  char lower = 'L', flip = layout == Layout::kAtB ? 'N' : 'T';
  int n = narrow(out.rows()), k = narrow(depth);
  int lda = narrow(a.outerStride()), ldc = narrow(out.outerStride());
  blas<T>().syrk(&lower, &flip, &n, &k, &alpha, const_cast<T*>(a.data()), &lda, &beta, out.data(),
                 &ldc);
}

template void syrk(Layout, const DenseView<float>&, DenseRef<float>, float, float);
template void syrk(Layout, const MatView&, MatRef, double, double);

}  // namespace pvcore
