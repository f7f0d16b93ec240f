// One-thread matrix products, by the BLAS table or by Eigen.
#pragma once

#include "linalg/dense.hpp"
#include "pvcore/config.hpp"

namespace pvcore {

template <class T>
const BlasRoutines<T>& blas();

enum class Layout { kAB, kABt, kAtB };

/// out = alpha * (A B, A B' or A'B) + beta * out
template <class T>
void gemm(Layout layout, const DenseView<T>& a, const DenseView<T>& b, DenseRef<T> out, T alpha = 1,
          T beta = 0);

/// gemm with B = A, for the upper triangle of `out`. The lower one may be written too.
template <class T>
void syrk(Layout layout, const DenseView<T>& a, DenseRef<T> out, T alpha = 1, T beta = 0);

/// out = A B'. For up to two rows of A it allocates nothing, and each value depends only on its two
/// rows: not on their places, nor on the other rows.
void project_rows(const MatView& a, const MatView& b, MatRef out);

}  // namespace pvcore
