#include "solvers/apg.hpp"

#include "base/checks.hpp"

namespace pvcore {
namespace {

constexpr double kPublishedFirstL = 1e-4;
constexpr double kShrink = 0.7;
constexpr Index kWindow = 3;

class Apg {
 public:
  Apg(const ProximalProblem& problem, Vec& x, const ApgOptions& options)
      : problem_(problem), options_(options), precision_(options.precision), x_(x), search_(x) {}

  Report run(const StepCallback& on_step) {
    Report report;
    while (report.iterations < options_.max_iter) {
      const double at_search = problem_.smooth(search_, &gradient_, precision_);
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
    if (!(guess > 1e-290 && guess < 1e290)) return 1;
    Vec further;
    problem_.smooth(x_ - gradient_ / guess, &further, precision_);
    const double secant = guess * (further - gradient_).norm() / gradient_.norm();
    return secant > 1e-3 * guess ? secant : 1e-3 * guess;
  }

  // Doubles L until E(S) <= E(Z) + <S - Z, gradient> + L |S - Z|^2 / 2, and returns E(S).
  double backtrack(double at_search) {
    const double rounding = (precision_ == Precision::kSingle ? 1e-6 : 1e-14) * at_search;
    for (; lipschitz_ < 1e300 && std::isfinite(at_search); lipschitz_ *= 2) {
      trial_ = search_ - gradient_ / lipschitz_;
      problem_.project(trial_, lipschitz_, precision_);
      const double smooth = problem_.smooth(trial_, nullptr, precision_);
      const double bound = at_search + (trial_ - search_).dot(gradient_) +
                           lipschitz_ / 2 * (trial_ - search_).squaredNorm();
      if (smooth <= bound + rounding) return smooth;
    }
    return kInfinity;
  }

  void advance(bool objective_rose) {
    if (options_.adaptive) {
      lipschitz_ = std::max(lipschitz_ * kShrink, 1e-100);
      if (objective_rose) momentum_.restart();
    }
    const double weight = options_.accelerated ? momentum_.advance() : 0;
    search_ = trial_ + weight * (trial_ - x_);
    x_.swap(trial_);
  }

  void record(Report& report, double objective) {
    changes_.push_back(std::abs(report.objective - objective));
    if (changes_.back() < 1e-5 * objective) precision_ = Precision::kDouble;
    report.objective = objective;
    report.history.push_back(objective);
    ++report.iterations;
  }

  bool settled() const {
    return length(changes_) >= kWindow && view(changes_).tail(kWindow).mean() < options_.tol;
  }

  const ProximalProblem& problem_;
  const ApgOptions& options_;
  Precision precision_;
  Vec& x_;
  Vec search_, trial_, gradient_;
  double lipschitz_ = kPublishedFirstL;
  Momentum momentum_;
  std::vector<double> changes_;
};

}  // namespace

Report minimise_apg(const ProximalProblem& problem, Vec& x, const ApgOptions& options,
                    const StepCallback& on_step) {
  return Apg(problem, x, options).run(on_step);
}

}  // namespace pvcore
