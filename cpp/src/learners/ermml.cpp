#include "base/checks.hpp"
#include "learners/ermml_problem.hpp"
#include "learners/metric.hpp"
#include "linalg/spectral.hpp"
#include "pvcore/scoring.hpp"

namespace pvcore {
namespace {

void check(const Dataset& data, const ErmmlOptions& options, const Execution& execution) {
  require(options.loss != Loss::kHinge, "ERMML's loss must be log, smooth_hinge or squared");
  require_non_negative(options.alpha, "alpha");
  require_non_negative(options.offset, "offset");
  require_non_negative(options.tol, "tol");
  require(options.max_iter >= 1, "max_iter must be at least 1, not ", options.max_iter);
  require(options.patience >= 1, "patience must be at least 1, not ", options.patience);
  Index side = data.samples().cols();
  if (options.validation) {
    require(options.validation->samples().cols() == side, "validation has ",
            options.validation->samples().cols(), " features, but X has ", side);
  }
  if (const auto& privileged = options.privileged) {
    require_non_negative(privileged->alpha.value_or(0), "privileged_alpha");
    require_non_negative(privileged->init, "privileged_init");
    require(privileged->samples.rows() == data.samples().rows(), "X has ", data.samples().rows(),
            " samples, but privileged has ", privileged->samples.rows());
    check_values(privileged->samples.middle_rows(0, 0), "privileged");
    for (const Index row : data.pairs().rows()) check_row(privileged->samples, row, "privileged");
    side = std::max(side, privileged->samples.cols());
  }
  require_matrices(12, side, kFewerFeatures, execution);
}

// Remembers the step that did best on held-out people.
class EarlyStopping {
 public:
  EarlyStopping(const ErmmlProblem& problem, const ErmmlOptions& options,
                const Execution& execution)
      : problem_(problem), options_(options), execution_(execution) {}

  bool should_continue(const Progress& progress, const Vec& x) {
    const double quality = held_out_quality(problem_.metric(x));
    if (quality > best_quality_) best_quality_ = quality, best_ = progress, best_x_ = x;
    exhausted_ = progress.iteration - best_.iteration >= options_.patience;
    return !exhausted_;
  }

  void rewind(Vec& x, Report& report) {
    if (best_.iteration == 0) return;
    x = std::move(best_x_);
    report.iterations = best_.iteration;
    report.objective = best_.objective;
    if (exhausted_) report.status = Status::kConverged;
  }

 private:
  double held_out_quality(const Mat& metric) const {
    const Index d = metric.rows();
    const Quadratic form{to_matrix(-2 * metric), to_matrix(2 * metric), std::vector<double>(d)};
    const Model model(d, {{{Centre{to_vector(problem_.mean())}}, form}});
    return evaluate(model, *options_.validation, execution_, 1 << 18).log_auc();
  }

  const ErmmlProblem& problem_;
  const ErmmlOptions& options_;
  const Execution& execution_;
  double best_quality_ = -1;
  Progress best_{0, 0};
  Vec best_x_;
  bool exhausted_ = false;
};

// The loss bends over margins of about 1, and M starts at I. Far from that scale it is nearly flat
// or has a sharp corner, and a small change in the objective no longer shows a minimum.
bool badly_scaled(double sigma) { return sigma > 0 && (sigma < 1e-4 || sigma > 1e6); }

}  // namespace

ErmmlResult fit_ermml(const Dataset& data, const ErmmlOptions& options, const Execution& execution,
                      const ProgressCallback& progress) {
  check(data, options, execution);
  const ErmmlProblem problem(data, options, execution);
  // Algorithm 1 is followed to the last digits, so it stays in double precision.
  const Precision precision =
      options.adaptive_steps ? suitable_precision(data.pairs(), problem.width(), problem.sigma())
                             : Precision::kDouble;
  EarlyStopping stopping(problem, options, execution);
  Vec x = problem.start();
  Report report = minimise_apg(
      problem, x,
      {options.accelerated, options.adaptive_steps, options.tol, options.max_iter, precision},
      [&](const Progress& step, const Vec& current) {
        if (progress && !progress(step)) return false;
        return !options.validation || stopping.should_continue(step, current);
      });
  stopping.rewind(x, report);
  if (report.status != Status::kCancelled && badly_scaled(problem.sigma())) {
    report.status = Status::kBadlyScaled;
  }
  const Mat factor = semidefinite_factor(problem.metric(x), execution, precision);
  return {metric_model(problem.mean(), factor, data, execution), std::move(report),
          to_matrix(problem.privileged_matrix(x))};
}

}  // namespace pvcore
