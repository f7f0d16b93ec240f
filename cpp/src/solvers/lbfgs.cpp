#include "solvers/lbfgs.hpp"

#include <deque>
#include <optional>

#include "base/checks.hpp"

namespace pvcore {
namespace {

constexpr Index kLbfgsWindow =
    10;  // steps over which progress is judged, since single ones vary widely

// The Wolfe conditions' c1 and c2, at the values usual for quasi-Newton methods.
constexpr double kSufficientDecrease = 1e-4, kCurvatureCondition = 0.9;
constexpr double kExpansion = 4;  // of a step that is too short, until one is too long
// The parabola through a huge overshoot would cut the step to nothing, so this share of it is kept.
constexpr double kLeastStepShare = 0.05;
constexpr int kMaxTrials = 40;  // enough for those two to cross twenty orders of magnitude
constexpr double kObjectiveRounding = 1e-16;  // a smaller relative decrease cannot be seen
// If the line search fails where the gradient promises less than this share, that is the minimum.
constexpr double kLeastTol = 1e-10;

struct Iterate {
  Vec x, gradient;
  double value;
};

Iterate evaluated(const SmoothProblem& problem, Vec x) {
  Iterate point{std::move(x), {}, 0};
  point.value = problem.evaluate(point.x, point.gradient);
  return point;
}

// A step s, the change y in the gradient, and s.y
struct Secant {
  Vec step, change;
  double product;
};

// The two-loop recursion, from the guessed diagonal scaled to fit the last secant.
Vec descent_direction(const Vec& gradient, const Vec& curvature, const std::deque<Secant>& past) {
  Vec direction = -gradient, weights(past.size());
  for (Index k = length(past) - 1; k >= 0; --k) {
    weights[k] = past[k].step.dot(direction) / past[k].product;
    direction -= weights[k] * past[k].change;
  }
  direction.array() /= curvature.array();
  if (!past.empty()) {
    direction *=
        past.back().product / past.back().change.cwiseAbs2().cwiseQuotient(curvature).sum();
  }
  for (Index k = 0; k < length(past); ++k) {
    direction += (weights[k] - past[k].change.dot(direction) / past[k].product) * past[k].step;
  }
  return direction;
}

// Brackets a step that meets the weak Wolfe conditions. Failing that, it returns the last step that
// lowered the objective enough, if any did.
std::optional<Iterate> line_search(const SmoothProblem& problem, const Iterate& from,
                                   const Vec& direction) {
  const double derivative = from.gradient.dot(direction);
  std::optional<Iterate> found;
  double step = 1, low = 0, high = kInfinity;
  for (int trial = 0; trial < kMaxTrials && -derivative * step > kObjectiveRounding * from.value;
       ++trial) {
    Iterate point = evaluated(problem, from.x + step * direction);
    if (point.value <= from.value + kSufficientDecrease * step * derivative) {
      if (point.gradient.dot(direction) >= kCurvatureCondition * derivative) return point;
      found = std::move(point);
      low = step;
      step = high < kInfinity ? (low + high) / 2 : kExpansion * step;
    } else {
      high = step;
      // The minimum of the parabola through what is known, as a share of this step.
      const double share =
          -derivative * step / (2 * (point.value - from.value - derivative * step));
      step =
          low > 0 ? (low + high) / 2 : step * (share > kLeastStepShare ? share : kLeastStepShare);
    }
  }
  return found;
}

Status descend(const SmoothProblem& problem, Iterate& point, const LbfgsOptions& options,
               const ProgressCallback& progress, Report& report) {
  std::deque<Secant> past;
  std::vector<double> values{point.value};
  while (report.iterations < options.max_iter) {
    const Vec direction =
        descent_direction(point.gradient, problem.curvature(point.x, point.value), past);
    std::optional<Iterate> next = line_search(problem, point, direction);
    if (!next && past.empty()) {
      const double promised = -point.gradient.dot(direction);
      const bool flat = promised <= std::max(options.tol, kLeastTol) * point.value;
      return flat ? Status::kConverged : Status::kBadlyScaled;
    }
    if (!next) {
      past.clear();
      continue;
    }
    Secant secant{next->x - point.x, next->gradient - point.gradient, 0};
    secant.product = secant.step.dot(secant.change);
    if (secant.product > 0) past.push_back(std::move(secant));
    if (length(past) > options.memory) past.pop_front();
    point = std::move(*next);

    values.push_back(point.value);
    report.history.push_back(point.value);
    ++report.iterations;
    if (progress && !progress({report.iterations, point.value})) return Status::kCancelled;
    if (length(values) > kLbfgsWindow &&
        values.end()[-1 - kLbfgsWindow] - point.value < options.tol * point.value) {
      return Status::kConverged;
    }
  }
  return Status::kIterationLimit;
}

}  // namespace

void minimise_lbfgs(const SmoothProblem& problem, Vec& x, const LbfgsOptions& options,
                    const ProgressCallback& progress, Report& report) {
  Iterate point = evaluated(problem, std::move(x));
  report.status = descend(problem, point, options, progress, report);
  report.objective = point.value;
  x = std::move(point.x);
}

}  // namespace pvcore
