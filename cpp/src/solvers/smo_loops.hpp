// The two passes over the active variables that make up a step of SMO.
#pragma once

#include "pvcore/matrix.hpp"

namespace pvcore {

template <class T>
struct SmoArrays {
  T* gradient;
  const T* up_mask;   ///< 0 in I_up, or else minus infinity.
  const T* low_mask;  ///< 0 in I_low, or else infinity.
  const T* diagonal;
  Index size;
};

/// gradient -= step * (row_i - row_j). Returns the variable of I_up with the largest gradient, or
/// -1.
Index update_and_select_i(const SmoArrays<float>& a, float step, const float* row_i,
                          const float* row_j);
Index update_and_select_i(const SmoArrays<double>& a, double step, const double* row_i,
                          const double* row_j);

struct Partner {
  Index index;       ///< -1 if no step would gain.
  double violation;  ///< The largest gradient_i - gradient_j of any j in I_low.
};

/// The j in I_low whose step with i gains most, to second order:
/// (gradient_i - gradient_j)^2 / (K_ii + K_jj - 2 K_ij), with the denominator at least `tau`.
Partner select_j(const SmoArrays<float>& a, Index i, const float* row_i, float tau);
Partner select_j(const SmoArrays<double>& a, Index i, const double* row_i, double tau);

}  // namespace pvcore
