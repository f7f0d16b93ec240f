#include "solvers/smo_momentum.hpp"

#include <cmath>

#include "base/checks.hpp"

namespace pvcore {
namespace {

// beta = k / (k + kLag) after k stretches. It stops short of 1, because rounding errors in the
// gradients grow by 1 / (1 - beta).
constexpr double kLag = 2, kMaxBeta = 0.95;

}  // namespace

// The objective is concave, so if it still rises along the last stretch, that stretch was a gain.
bool SmoMomentum::still_ascending(const std::vector<SmoVariable>& variables,
                                  const Variables& active) const {
  double derivative = 0;
  for (Index k = 0; k < length(last_); ++k) {
    const SmoVariable& x = variables[active[k]];
    derivative += x.gradient * (x.value - last_[k].value);
  }
  return derivative > 0;
}

std::vector<Change> SmoMomentum::extrapolate(std::vector<SmoVariable>& variables,
                                             const Variables& active) {
  stretches_ = still_ascending(variables, active) ? stretches_ + 1 : 0;
  const double beta = std::min(stretches_ / (stretches_ + kLag), kMaxBeta);
  last_.resize(active.size());
  std::vector<Change> corrections;
  double excess = 0;  // of the sum
  for (Index k = 0; k < length(active); ++k) {
    SmoVariable& x = variables[active[k]];
    const Point now{x.value, x.gradient};
    const double unbounded = now.value + beta * (now.value - last_[k].value);
    x.value = std::clamp(unbounded, x.lower, x.upper);
    x.gradient += beta * (now.gradient - last_[k].gradient);
    if (x.value != unbounded) corrections.push_back({active[k], x.value - unbounded});
    excess += x.value - now.value;
    last_[k] = now;
  }
  // Moves in the direction of the excess add up to at least as much, so undoing some removes it.
  for (Index k = 0; k < length(active) && excess != 0; ++k) {
    double& value = variables[active[k]].value;
    const double moved = value - last_[k].value;
    if (moved * excess <= 0) continue;
    const bool wholly = std::abs(moved) <= std::abs(excess);
    const double undone = wholly ? moved : excess;
    value = wholly ? last_[k].value : value - undone;
    excess -= undone;
    corrections.push_back({active[k], -undone});
  }
  return corrections;
}

}  // namespace pvcore
