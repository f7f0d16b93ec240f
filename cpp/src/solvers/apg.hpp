// Accelerated proximal gradient: minimise smooth(x) + penalty(x) over a convex set.
//
// This is FISTA with backtracking (Beck and Teboulle, SIAM J. Imaging Sciences 2009), which is
// Algorithm 1 of Yang et al. (IJCAI 2016). L estimates the gradient's Lipschitz constant, and 1 / L
// is the step size. The adaptive form adds the restart of O'Donoghue and Candes (2015).
#pragma once

#include "linalg/dense.hpp"
#include "pvcore/execution.hpp"

namespace pvcore {

class ProximalProblem {
 public:
  virtual ~ProximalProblem() = default;

  /// Also fills `gradient`, unless that is null.
  virtual double smooth(const Vec& x, Vec* gradient, Precision precision) const = 0;
  /// smooth() at x = y + weight (y - z). There y is the point last evaluated, and z was that at the
  /// previous call of this, if any. What is affine in x can be blended from those two.
  virtual double smooth_ahead(const Vec& x, double weight, Vec& gradient,
                              Precision precision) const = 0;
  virtual double penalty(const Vec& x) const = 0;
  /// Moves x to the feasible y with the least penalty(y) + lipschitz |y - x|^2 / 2.
  virtual void project(Vec& x, double lipschitz, Precision precision) const = 0;
};

struct ApgOptions {
  bool accelerated = true;
  /// L is first measured, and shrinks a little each step; momentum restarts when the objective
  /// rises. Otherwise L starts at 1e-4 and only grows.
  bool adaptive = true;
  /// Ends when the objective changes by less than this a step, over three steps.
  double tol = 0;
  Index max_iter = 0;
  /// Single precision is kept until the objective's fall nears its rounding error.
  Precision precision = Precision::kDouble;
};

/// Called after each step; false stops.
using StepCallback = std::function<bool(const Progress&, const Vec& x)>;

Report minimise_apg(const ProximalProblem& problem, Vec& x, const ApgOptions& options,
                    const Execution& execution, const StepCallback& on_step);

/// FISTA's sequence t, which grows by about one half a step.
class Momentum {
 public:
  /// The weight of x - x_previous in the next search point.
  double advance() {
    const double previous = t_;
    t_ = (1 + std::sqrt(1 + 4 * t_ * t_)) / 2;
    return (previous - 1) / t_;
  }
  void restart() { t_ = 1; }

 private:
  double t_ = 1;
};

}  // namespace pvcore
