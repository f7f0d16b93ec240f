#include "solvers/apg.hpp"

#include "base/checks.hpp"
#include "base/thread_pool.hpp"
#include "linalg/parallel_assign.hpp"

namespace pvcore {
namespace {

constexpr double kPublishedFirstL = 1e-4;  // Algorithm 1's
// L is multiplied by this after each step, so that it follows the curvature down. Backtracking
// doubles it, so at a steady curvature about one step in two pays for a second projection.
constexpr double kShrink = 0.7;
// Where the loss is nearly linear, the secant would allow a first step of any length.
constexpr double kLeastSecantShare = 1e-3;
// L stays within these, and its first guess within the last two, so that 1 / L and 2 L are finite.
constexpr double kLeastL = 1e-100, kMostL = 1e300, kLeastGuess = 1e-290, kMostGuess = 1e290;
// The objective's relative rounding error, which backtracking must not take for a failed step.
constexpr double kSingleRounding = 1e-6, kDoubleRounding = 1e-14;
// Single precision ends once a step's relative gain is within ten times its rounding error.
constexpr double kLeastGainInSingle = 1e-5;
// With momentum one step can gain nothing by chance, so convergence is judged over several.
constexpr Index kWindow = 3;

class Apg {
 public:
  Apg(const ProximalProblem& problem, Vec& x, const ApgOptions& options, const Execution& execution)
      : problem_(problem),
        options_(options),
        execution_(execution),
        precision_(options.precision),
        x_(x),
        search_(x),
        trial_(x.size()) {}

  Report run(const StepCallback& on_step) {
    Report report;
    while (report.iterations < options_.max_iter) {
      const double at_search = report.iterations == 0
                                   ? problem_.smooth(search_, &gradient_, precision_)
                                   : problem_.smooth_ahead(search_, weight_, gradient_, precision_);
      if (report.iterations == 0) begin(report, at_search);
      const double smooth = backtrack(at_search);
      if (!std::isfinite(smooth)) return ended(report, Status::kBadlyScaled);
      const double objective = smooth + problem_.penalty(trial_);
      advance(objective > report.objective);
      record(report, objective);
      if (!on_step({report.iterations, objective}, x_)) return ended(report, Status::kCancelled);
      if (settled()) return ended(report, Status::kConverged);
    }
    return report;
  }

 private:
  static Report ended(Report report, Status status) {
    report.status = status;
    return report;
  }

  void begin(Report& report, double smooth) {
    report.objective = smooth + problem_.penalty(x_);
    if (options_.adaptive) {
      lipschitz_ = measured_curvature(smooth);
    } else {
      momentum_.advance();  // Algorithm 1 does so before its first step
    }
  }

  // The secant along the gradient, over the distance that would bring a linear loss to zero.
  double measured_curvature(double smooth) const {
    const double guess = gradient_.squaredNorm() / smooth;
    if (!(guess > kLeastGuess && guess < kMostGuess)) return 1;
    Vec further;
    problem_.smooth(x_ - gradient_ / guess, &further, precision_);
    const double secant = guess * (further - gradient_).norm() / gradient_.norm();
    return secant > kLeastSecantShare * guess ? secant : kLeastSecantShare * guess;
  }

  // Doubles L until E(S) <= E(Z) + <S - Z, gradient> + L |S - Z|^2 / 2, and returns E(S).
  double backtrack(double at_search) {
    const double rounding =
        (precision_ == Precision::kSingle ? kSingleRounding : kDoubleRounding) * at_search;
    for (; lipschitz_ < kMostL && std::isfinite(at_search); lipschitz_ *= 2) {
      parallel_assign(trial_, search_ - gradient_ * (1 / lipschitz_), execution_);
      problem_.project(trial_, lipschitz_, precision_);
      const double smooth = problem_.smooth(trial_, nullptr, precision_);
      if (smooth <= at_search + modelled_change() + rounding) return smooth;
    }
    return kInfinity;
  }

  // <S - Z, gradient> + L |S - Z|^2 / 2
  double modelled_change() const {
    const Blocks parts(x_.size(), rows_per_pass(1));
    Vec sums(parts.count());
    parallel_for(parts.count(), execution_, [&](Index p, int) {
      const auto move = trial_ - search_;
      const auto terms = move.cwiseProduct(gradient_ + lipschitz_ / 2 * move);
      sums[p] = terms.segment(parts[p].first, parts[p].count).sum();
    });
    return sums.sum();
  }

  void advance(bool objective_rose) {
    if (options_.adaptive) {
      lipschitz_ = std::max(lipschitz_ * kShrink, kLeastL);
      if (objective_rose) momentum_.restart();
    }
    weight_ = options_.accelerated ? momentum_.advance() : 0;
    parallel_assign(search_, trial_ + weight_ * (trial_ - x_), execution_);
    x_.swap(trial_);
  }

  void record(Report& report, double objective) {
    changes_.push_back(std::abs(report.objective - objective));
    if (changes_.back() < kLeastGainInSingle * objective) precision_ = Precision::kDouble;
    report.objective = objective;
    report.history.push_back(objective);
    ++report.iterations;
  }

  bool settled() const {
    return length(changes_) >= kWindow && view(changes_).tail(kWindow).mean() < options_.tol;
  }

  const ProximalProblem& problem_;
  const ApgOptions& options_;
  const Execution& execution_;
  Precision precision_;
  Vec& x_;
  Vec search_, trial_, gradient_;
  double lipschitz_ = kPublishedFirstL;
  Momentum momentum_;
  double weight_ = 0;  // of the last step in the search point
  std::vector<double> changes_;
};

}  // namespace

Report minimise_apg(const ProximalProblem& problem, Vec& x, const ApgOptions& options,
                    const Execution& execution, const StepCallback& on_step) {
  Report report;
  in_one_region(execution, [&] { report = Apg(problem, x, options, execution).run(on_step); });
  return report;
}

}  // namespace pvcore
