// Momentum between stretches of SMO's steps: x becomes x + beta (x - x_last), as in Nesterov's
// method, with the gradient restart of O'Donoghue and Candes (2015). Where the kernel is ill
// conditioned, SMO zigzags along a valley, and this carries it down in several times fewer steps.
// The gradient is affine in x, so it follows by the same formula, without a kernel row.
#pragma once

#include "solvers/smo.hpp"

namespace pvcore {

struct Change {
  std::int32_t variable;
  double amount;
};

class SmoMomentum {
 public:
  /// Forgets the past. Needed whenever the active variables change.
  void restart() { last_.clear(); }

  /// Moves the active variables and their gradients on. Some values then need a correction, to stay
  /// within their bounds and keep their sum. Those are returned: the gradients do not reflect them.
  std::vector<Change> extrapolate(std::vector<SmoVariable>& variables, const Variables& active);

 private:
  struct Point {
    double value, gradient;
  };

  bool still_ascending(const std::vector<SmoVariable>& variables, const Variables& active) const;

  std::vector<Point> last_;  // of each active variable, before the last extrapolation
  double stretches_ = 0;     // since the last restart
};

}  // namespace pvcore
