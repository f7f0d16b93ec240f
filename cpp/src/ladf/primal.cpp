// LADF in the primal. A step costs a few matrix products, however many pairs are near the margin.
#include "base/checks.hpp"
#include "ladf/primal_problem.hpp"

namespace pvcore {
namespace {

constexpr double kWorkMatrices = 28;

// The hinge has no gradient at its corner, so it is approached by ever narrower smooth hinges.
void minimise_hinge(PrimalProblem& problem, Vec& x, const LbfgsOptions& options,
                    const ProgressCallback& progress, Report& report) {
  problem.loss.kind = Loss::kSmoothHinge;
  for (double width = 1; width > std::max(options.tol, 1e-5); width /= 8) {
    problem.loss.width = width;
    minimise_lbfgs(problem, x, options, progress, report);
    if (report.status != Status::kConverged) break;
  }
  problem.loss.kind = Loss::kHinge;
  Vec unused;
  report.objective = problem.evaluate(x, unused);
}

}  // namespace

LadfResult fit_in_primal(const LadfProblem& problem, const ProgressCallback& progress) {
  const Index d = problem.samples.cols();
  require_matrices(kWorkMatrices + 8, d, kFewerFeatures, problem.execution);
  PrimalProblem primal(problem);
  Vec x = primal.start();
  const double spare =
      budget_bytes(problem.execution) / sizeof(double) - kWorkMatrices * static_cast<double>(d * d);
  const auto memory = static_cast<Index>(std::clamp(spare / (2.0 * x.size()), 2.0, 12.0));
  const LbfgsOptions options{std::min(problem.options.tol, 0.5),
                             problem.options.max_iter.value_or(kDefaultMaxIter), memory};
  Report report;
  if (problem.options.loss == Loss::kHinge) {
    minimise_hinge(primal, x, options, progress, report);
  } else {
    minimise_lbfgs(primal, x, options, progress, report);
  }
  // Far from the origin, the penalty on c makes a narrow valley, in which slow progress proves
  // nothing.
  const bool far_off = problem.mean.squaredNorm() > 1e4 * std::max(1.0, problem.sigma);
  if (report.status != Status::kCancelled && (far_off || problem.sigma > 1e6)) {
    report.status = Status::kBadlyScaled;
  }
  if (report.history.empty()) report.history.push_back(report.objective);
  return {primal.model(x), std::move(report), {}};
}

}  // namespace pvcore
