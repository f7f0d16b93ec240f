// Sequential minimal optimisation: maximise p'x - x'Kx/2 within bounds, keeping sum(x) fixed.
#pragma once

#include <vector>

#include "base/buffer.hpp"
#include "pvcore/execution.hpp"
#include "solvers/kernel_rows.hpp"

namespace pvcore {

struct SmoVariable {
  double value, lower, upper;
  double slope;  ///< p - Kx, at the start.

  bool can_rise() const { return value < upper; }
  bool can_fall() const { return value > lower; }
};

struct SmoOptions {
  /// Ends when no variable that can rise is steeper by this much than one that can fall.
  double tol;
  Index max_steps;
  double cache_bytes;
  /// Whether variables set aside by shrinking are checked again before the end. A caller that
  /// checks every variable itself can save that.
  bool restore_shrunk = true;
};

/// Improves the values from where they stand, and returns the number of steps.
template <class T>
Index solve_smo(KernelRows<T>& kernel, std::vector<SmoVariable>& variables,
                const SmoOptions& options, Buffer<T>& cache_storage, const Execution& execution);

}  // namespace pvcore
