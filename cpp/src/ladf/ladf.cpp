#include "base/checks.hpp"
#include "kernel/base_kernel.hpp"
#include "ladf/problem.hpp"
#include "pairs/moments.hpp"

namespace pvcore {
namespace {

constexpr double kDefaultPrior = 5;

void check_combination(const LadfOptions& options) {
  require(options.loss != Loss::kSquared, "LADF's loss must be hinge, log or smooth_hinge");
  if (options.kernel.type != KernelType::kLinear) {
    require(options.loss == Loss::kHinge, "a non-linear kernel needs loss hinge");
    require(options.prior.value_or(0) == 0, "a non-linear kernel takes no prior");
    require(!options.semidefinite, "a non-linear kernel takes no semidefinite constraint");
    require(!options.rank, "a non-linear kernel takes no rank");
  }
  require(!options.semidefinite || options.loss == Loss::kHinge || options.rank,
          "the semidefinite constraint needs loss hinge, or a rank (which implies the constraint)");
}

void check(const LadfOptions& options) {
  require_positive(options.C, "C");
  require_positive(options.same_weight, "class_weight");
  require_positive(options.different_weight, "class_weight");
  require_non_negative(options.prior.value_or(0), "prior");
  require(options.prior.value_or(0) <= kMaxMagnitude, "prior must be at most 1e30");
  require_non_negative(options.tol, "tol");
  require(options.max_iter.value_or(1) >= 1, "max_iter must be at least 1, not ",
          options.max_iter.value_or(1));
  require(options.rank.value_or(1) >= 1, "rank must be at least 1, not ", options.rank.value_or(1));
  check_kernel(options.kernel);
  check_combination(options);
}

// The reciprocal of the typical size of what gamma multiplies.
double suitable_gamma(const LadfProblem& problem) {
  const Mat& samples = problem.samples;
  const Index m = samples.rows();
  double typical = problem.sigma;
  if (problem.kernel.type == KernelType::kPoly) {
    typical = samples.rowwise().squaredNorm().mean();
  } else if (problem.kernel.type == KernelType::kChi2) {
    typical = 0;  // twice a sample's distance from the mean is about that from another sample
    for (Index i = 0; i < m; ++i) {
      typical += 2 * chi2_distance(samples.row(i).data(), problem.mean.data(), samples.cols());
    }
    typical /= static_cast<double>(m);
  }
  return typical > 1e-200 ? 1 / typical : 1;
}

}  // namespace

LadfProblem::LadfProblem(const Dataset& data, const LadfOptions& ladf_options,
                         const Execution& ladf_execution)
    : pairs(training_pairs(data)),
      options(ladf_options),
      execution(ladf_execution),
      kernel(options.kernel) {
  if (linear()) require_matrices(8, data.samples().cols(), kFewerFeatures, execution);
  Centred about_mean = centred(pairs, data.samples());
  mean = std::move(about_mean.mean);
  sigma = mean_squared_distance(pairs, about_mean.rows, execution);
  samples = std::move(about_mean.rows);
  for (Index i = 0; i < samples.rows(); ++i) {
    data.samples().copy_row(pairs.rows()[i], samples.row(i).data());
  }
  prior_weight = linear() && sigma > 1e-100 ? options.prior.value_or(kDefaultPrior) / sigma : 0;
  if (options.auto_gamma && !linear()) kernel.gamma = suitable_gamma(*this);
}

LadfResult fit_ladf(const Dataset& data, const LadfOptions& options, const Execution& execution,
                    const ProgressCallback& progress) {
  check(options);
  const LadfProblem problem(data, options, execution);
  if (options.loss != Loss::kHinge || options.rank) return fit_in_primal(problem, progress);
  return options.semidefinite ? fit_semidefinite(problem, progress)
                              : fit_in_dual(problem, progress);
}

}  // namespace pvcore
