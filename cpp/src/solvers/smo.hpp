// Sequential minimal optimisation: maximise p'x - x'Kx/2 within bounds, keeping sum(x) fixed.
//
// The method and its terms are LIBSVM's (Chang and Lin, ACM TIST 2011), with the second-order
// choice of pair of Fan, Chen and Lin (JMLR 2005). Its variables are signed here: x_i is y_i
// alpha_i, and the gradient p - Kx is what LIBSVM writes as -y_i grad f(alpha)_i. A step raises a
// variable i of I_up and lowers a variable j of I_low by the same amount. The KKT conditions hold
// when no gradient in I_up exceeds one in I_low; the largest such excess, m(alpha) - M(alpha), is
// the violation.
#pragma once

#include <algorithm>
#include <limits>
#include <vector>

#include "base/buffer.hpp"
#include "pvcore/execution.hpp"
#include "solvers/kernel_rows.hpp"

namespace pvcore {

struct SmoVariable {
  double value, lower, upper;
  double gradient;  ///< p - Kx

  bool in_up() const { return value < upper; }
  bool in_low() const { return value > lower; }
  bool is_free() const { return in_up() && in_low(); }
};

/// LIBSVM's m(alpha) and M(alpha), over the variables added.
struct GradientRange {
  double max_up = -std::numeric_limits<double>::infinity();
  double min_low = std::numeric_limits<double>::infinity();

  void add(const SmoVariable& variable) {
    if (variable.in_up()) max_up = std::max(max_up, variable.gradient);
    if (variable.in_low()) min_low = std::min(min_low, variable.gradient);
  }
  double violation() const { return max_up - min_low; }
  double middle() const { return (max_up + min_low) / 2; }
};

struct SmoOptions {
  double tol;  ///< On the violation.
  Index max_steps;
  double cache_bytes;
  /// Whether variables set aside by shrinking are checked again before the end. A caller that
  /// checks every variable itself can save that.
  bool unshrink = true;
};

/// Improves the values from where they stand, and returns the number of steps. It leaves the
/// gradients out of date.
template <class T>
Index solve_smo(KernelRows<T>& kernel, std::vector<SmoVariable>& variables,
                const SmoOptions& options, Buffer<T>& cache_storage, const Execution& execution);

}  // namespace pvcore
