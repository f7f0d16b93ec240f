// The two passes over the active variables that make up a step of SMO.
#pragma once

#include "pvcore/matrix.hpp"

namespace pvcore {

template <class T>
struct SmoArrays {
  T* slope;
  const T* rise_mask;  ///< 0 where the variable can rise, or else minus infinity.
  const T* fall_mask;  ///< 0 where it can fall, or else infinity.
  const T* diagonal;
  Index size;
};

/// slope -= step * (row_i - row_j). Returns the steepest variable that can rise, or -1.
Index update_and_choose_rising(const SmoArrays<float>& a, float step, const float* row_i,
                               const float* row_j);
Index update_and_choose_rising(const SmoArrays<double>& a, double step, const double* row_i,
                               const double* row_j);

struct Partner {
  Index index;       ///< -1 if no step would gain.
  double violation;  ///< The largest slope_i - slope_j of any variable that can fall.
};

/// The variable whose fall, as i rises, gains most to second order (Fan, Chen and Lin, 2005):
/// (slope_i - slope_j)^2 / (K_ii + K_jj - 2 K_ij), with the denominator at least `flat`.
Partner choose_falling(const SmoArrays<float>& a, Index i, const float* row_i, float flat);
Partner choose_falling(const SmoArrays<double>& a, Index i, const double* row_i, double flat);

}  // namespace pvcore
