#include "base/checks.hpp"
#include "kernel/base_kernel.hpp"
#include "ladf/prior.hpp"
#include "ladf/problem.hpp"
#include "learners/metric.hpp"
#include "learners/shrinkage.hpp"
#include "pairs/centred_samples.hpp"
#include "pairs/moments.hpp"
#include "pvcore/input_checks.hpp"
#include "solvers/training.hpp"

namespace pvcore {
namespace {

// An average pair then starts five margins below a pair of equal samples.
constexpr double kDefaultPrior = 5;
// The loss then bends near a FAR of 1e-3, and enough impostors lie beyond for a block to see them.
constexpr double kDefaultPTarget = 0.01;
constexpr double kDefaultTol = 1e-3;
// Below these the samples count as all equal: the reciprocal, or for sigma its square, would
// overflow.
constexpr double kLeastVariance = 1e-200, kLeastSigma = 1e-100;
// Of the features' size, held at once by any linear solver: A, B, their prior and their changes.
constexpr double kWorkMatrices = 8;

bool has_prior_model(const LadfOptions& options) {
  return !std::holds_alternative<std::monostate>(options.prior.model);
}

void check_combination(const LadfOptions& options) {
  require(options.loss != Loss::kSquared, "LADF's loss must be hinge, log or smooth_hinge");
  if (options.kernel.type != KernelType::kLinear) {
    require(options.loss == Loss::kHinge, "a non-linear kernel needs loss hinge");
    require(options.prior.weight.value_or(0) == 0 && !has_prior_model(options),
            "a non-linear kernel takes no prior");
    require(!options.semidefinite, "a non-linear kernel takes no semidefinite constraint");
    require(!options.rank, "a non-linear kernel takes no rank");
  }
  require(!options.semidefinite || options.loss == Loss::kHinge || options.rank,
          "the semidefinite constraint needs loss hinge, or a rank (which implies the constraint)");
  const TrainingOptions& training = options.training;
  if (!training.blocks.value_or(false) && !training.early_stopping.value_or(false)) return;
  require(training.blocks.value_or(true), "LADF's early_stopping trains on blocks");
  require(options.kernel.type == KernelType::kLinear,
          "blocks and early_stopping need the linear kernel");
  require(!options.semidefinite || options.rank,
          "blocks and early_stopping take the semidefinite constraint only as a rank");
}

void check(const LadfOptions& options) {
  require_positive(options.C, "C");
  require_positive(options.same_weight, "class_weight");
  require_positive(options.different_weight, "class_weight");
  require_non_negative(options.prior.weight.value_or(0), "prior");
  require(options.prior.weight.value_or(0) <= kMaxMagnitude, "prior must be at most 1e30");
  require_non_negative(*options.tol, "tol");
  require(options.max_iter.value_or(1) >= 1, "max_iter must be at least 1, not ",
          options.max_iter.value_or(1));
  require(options.rank.value_or(1) >= 1, "rank must be at least 1, not ", options.rank.value_or(1));
  require_probability(options.p_target.value_or(0.5), "p_target");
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
  return typical > kLeastVariance ? 1 / typical : 1;
}

// The options with p_target turned into class weights for these data. The mean weight stays 1.
LadfOptions weighted_for(const Dataset& data, LadfOptions options) {
  const bool unweighted = options.same_weight == 1 && options.different_weight == 1;
  if (!options.p_target && !(has_prior_model(options) && unweighted)) return options;
  const double share = options.p_target.value_or(kDefaultPTarget);
  const auto n_pairs = static_cast<double>(data.pairs().size());
  options.same_weight *= share * n_pairs / static_cast<double>(data.n_same());
  options.different_weight *= (1 - share) * n_pairs / static_cast<double>(data.n_different());
  return options;
}

// None if the fit does not stop early.
std::vector<Split> stopping_splits(const Dataset& data, const LadfOptions& options) {
  const TrainingOptions& training = options.training;
  const bool by_default = has_prior_model(options) && !options.max_iter && !options.rank &&
                          !options.semidefinite && training.blocks.value_or(true);
  if (!training.early_stopping.value_or(by_default)) return {};
  std::vector<Split> splits = validation_splits(data, training.seed);
  if (splits.empty() && training.early_stopping) refuse_early_stopping(data.pairs());
  return splits;
}

bool uses_blocks(const Dataset& data, const LadfOptions& options) {
  const bool suits =
      options.loss != Loss::kHinge || (has_prior_model(options) && !options.semidefinite);
  return options.training.blocks.value_or(suits && is_large(data, options.training));
}

LadfResult fit_on_blocks(const Dataset& data, const std::vector<Split>& splits,
                         const LadfOptions& options, const Execution& execution,
                         const ProgressCallback& progress) {
  const auto begin = [&](const Dataset& part) {
    const Dataset train = capped(part, options.training, execution);
    return ladf_on_blocks(train, fitted_prior(options.prior.model, part),
                          weighted_for(train, options), execution);
  };
  const BlockDescent descent =
      train_on_blocks(begin, data, splits, options.max_iter, execution, progress);
  return {descent.model(), descent.report(), {}};
}

LadfResult fit_exactly(const Dataset& data, const LadfOptions& given, const Execution& execution,
                       const ProgressCallback& progress) {
  const Dataset train = capped(data, given.training, execution);
  const LadfOptions options = weighted_for(train, given);
  std::optional<QuadraticPrior> prior;
  if (const auto model = fitted_prior(options.prior.model, data)) {
    const Dataset pilot = bounded_sample(train, kPilotSamples, options.training.seed);
    prior = quadratic_prior(*model, pilot, train.pairs(), options, execution);
  }
  const LadfProblem problem(train, options, execution, prior ? &*prior : nullptr);
  const bool in_primal = options.loss != Loss::kHinge || options.rank;
  LadfResult result = in_primal              ? fit_in_primal(problem, progress)
                      : options.semidefinite ? fit_semidefinite(problem, progress)
                                             : fit_in_dual(problem, progress);
  result.model = problem.over_data(result.model);
  return result;
}

LadfResult fit_from_shrunk_plda(const Dataset& data, LadfOptions options,
                                const Execution& execution, const ProgressCallback& progress) {
  constexpr auto kScore = ShrunkScatters::Score::kLikelihoodRatio;
  const double evidence = held_out_evidence(data, kScore, options.training.seed, execution);
  options.prior = [&](const Dataset& part) {
    return ShrunkScatters(part, kScore, execution).model(evidence, execution);
  };
  options.loss = Loss::kLog;
  const std::vector<Split> splits = options.training.early_stopping
                                        ? stopping_splits(data, options)
                                        : splits_for_leaving_start(data, options.training.seed);
  if (splits.empty()) options.max_iter = 0;
  LadfResult result = fit_on_blocks(data, splits, options, execution, progress);
  // The bias takes up the first threshold, so that f > 0 still means one person.
  const Model judged = with_first_threshold(result.model, data, execution);
  result.model = Model(judged.n_features(), judged.terms(), judged.bias() - judged.threshold);
  result.model.training = judged.training;
  return result;
}

}  // namespace

LadfProblem::LadfProblem(const Dataset& data, const LadfOptions& ladf_options,
                         const Execution& ladf_execution, const QuadraticPrior* prior)
    : pairs(training_pairs(data)),
      options(ladf_options),
      execution(ladf_execution),
      prior_model(prior),
      n_features(data.samples().cols()),
      kernel(options.kernel) {
  if (linear() && !prior) require_matrices(kWorkMatrices, n_features, kFewerFeatures, execution);
  samples = features_of(data.samples(), pairs, prior, execution);
  // A prior's features are centred already.
  const CentredSamples about_mean =
      prior ? CentredSamples(samples) : CentredSamples(pairs, data.samples(), execution);
  mean = about_mean.mean();
  sigma = pairs.is_listed()
              ? mean_squared_distance(pairs, samples, execution)
              : mean_squared_distance(pairs, about_mean.copy({0, samples.rows()}, execution),
                                      execution);
  prior_weight =
      linear() && sigma > kLeastSigma ? options.prior.weight.value_or(kDefaultPrior) / sigma : 0;
  if (options.auto_gamma && !linear()) kernel.gamma = suitable_gamma(*this);
}

bool starts_from_plda(const Dataset& data, const LadfOptions& options) {
  const bool names_form = options.prior.weight || has_prior_model(options) || options.loss ||
                          options.kernel.type != KernelType::kLinear || options.semidefinite ||
                          options.rank;
  const bool names_solver = options.tol || options.max_iter || options.training.blocks == false ||
                            options.training.early_stopping == false;
  return !names_form && !names_solver && data.samples().cols() >= kLeastShrunkWidth;
}

LadfResult fit_ladf(const Dataset& data, const LadfOptions& given, const Execution& execution,
                    const ProgressCallback& progress) {
  LadfOptions options = given;
  options.loss = given.loss.value_or(Loss::kHinge);
  options.tol = given.tol.value_or(kDefaultTol);
  check(options);
  training_pairs(data);
  if (starts_from_plda(data, given))
    return fit_from_shrunk_plda(data, options, execution, progress);
  const std::vector<Split> splits = stopping_splits(data, options);
  LadfResult result = !splits.empty() || uses_blocks(data, options)
                          ? fit_on_blocks(data, splits, options, execution, progress)
                          : fit_exactly(data, options, execution, progress);
  // A loss weighted for a low FAR puts f = 0 there. The first threshold is the prior's kind
  // instead.
  if (has_prior_model(options)) result.model = with_first_threshold(result.model, data, execution);
  if (!result.model.training) result.model.training = training_statistics(data);
  return result;
}

}  // namespace pvcore
