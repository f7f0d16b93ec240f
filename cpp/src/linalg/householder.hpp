// Reduces a symmetric matrix to a tridiagonal one by Householder reflectors I - tau v v' (Golub and
// Van Loan, Matrix Computations, section 8.3.1).
#pragma once

#include "linalg/dense.hpp"
#include "pvcore/execution.hpp"

namespace pvcore {

/// Laid out as by LAPACK's sytrd. The last off-diagonal entry and the last tau are zero.
template <class T>
struct Reduction {
  /// Reflector k has a 1 at k + 1, and its later entries in row k. The rest is unset.
  Dense<T> reflectors;
  Column<T> tau, diagonal, off_diagonal;
};

/// Of the upper triangle divided by `scale`, which should bring its largest entry near 1.
template <class T>
Reduction<T> reduce_to_tridiagonal(const MatView& symmetric, double scale,
                                   const Execution& execution);

}  // namespace pvcore
