#include "solvers/lbfgs.hpp"

#include <deque>
#include <optional>

#include "base/checks.hpp"

namespace pvcore {
namespace {

constexpr Index kWindow = 10;
constexpr int kMaxTrials = 40;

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
  const double slope = from.gradient.dot(direction);
  std::optional<Iterate> found;
  double step = 1, low = 0, high = kInfinity;
  for (int trial = 0; trial < kMaxTrials && -slope * step > 1e-16 * from.value; ++trial) {
    Iterate point = evaluated(problem, from.x + step * direction);
    if (point.value <= from.value + 1e-4 * step * slope) {
      if (point.gradient.dot(direction) >= 0.9 * slope) return point;
      found = std::move(point);
      low = step;
      step = high < kInfinity ? (low + high) / 2 : 4 * step;
    } else {
      high = step;
      // The minimum of the parabola through what is known, as a share of this step.
      const double share = -slope * step / (2 * (point.value - from.value - slope * step));
      step = low > 0 ? (low + high) / 2 : step * (share > 0.05 ? share : 0.05);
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
      const bool flat = promised <= std::max(options.tol, 1e-10) * point.value;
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
    if (length(values) > kWindow &&
        values.end()[-1 - kWindow] - point.value < options.tol * point.value) {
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
