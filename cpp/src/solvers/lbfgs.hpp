// Limited-memory BFGS, for smooth problems without constraints: algorithms 7.4 and 7.5 of Nocedal
// and Wright, Numerical Optimization (2006), with a diagonal preconditioner.
#pragma once

#include "linalg/dense.hpp"
#include "pvcore/execution.hpp"

namespace pvcore {

class SmoothProblem {
 public:
  virtual ~SmoothProblem() = default;

  virtual double evaluate(const Vec& x, Vec& gradient) const = 0;
  /// A rough, positive guess at the Hessian's diagonal at x, where the objective is `value`.
  virtual Vec curvature(const Vec& x, double value) const = 0;
};

struct LbfgsOptions {
  /// Ends when ten steps lower the objective by less than this share of it.
  double tol;
  Index max_iter;
  /// How many steps are remembered, at two vectors each.
  Index memory;
};

/// Continues `report`, so that a fit in several stages has one count of steps and one history.
void minimise_lbfgs(const SmoothProblem& problem, Vec& x, const LbfgsOptions& options,
                    const ProgressCallback& progress, Report& report);

}  // namespace pvcore
