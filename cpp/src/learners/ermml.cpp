#include "base/checks.hpp"
#include "learners/ermml_on_blocks.hpp"
#include "learners/metric.hpp"
#include "learners/shrinkage.hpp"
#include "model/mapped.hpp"
#include "pairs/moments.hpp"
#include "solvers/training.hpp"

namespace pvcore {
namespace {

// From the shrunk metric, f is this less D_M, at any scale of the features. The loss bends over
// margins of about 1, and did best on held-out people with a threshold of a few.
constexpr double kShrunkThreshold = 4;
constexpr double kLeastSigma = 1e-100;  // below it, the samples count as all equal
// In log_auc. The first steps move M far, and cost more in EER than a smaller gain is worth.
constexpr double kLeastGainFromStart = 5e-3;
// Of the exact solver.
constexpr double kExactTol = 1e-3;
constexpr Index kExactSteps = 1000;
// A fifth of this many identities with two samples, or listed pairs of each class, can tell a good
// step from a bad one.
constexpr Index kAmplePeople = 50, kAmplePairs = 200;
// With about as many features as rows, stopping early loses a little.
constexpr Index kAmpleRowsPerFeature = 2;
// Of the features' size, held at once: APG's points and gradient, and an eigendecomposition.
constexpr double kWorkMatrices = 12;

void check(const Dataset& data, const ErmmlOptions& options, const Execution& execution) {
  require(options.loss != Loss::kHinge, "ERMML's loss must be log, smooth_hinge or squared");
  require_non_negative(options.alpha, "alpha");
  require_non_negative(options.offset, "offset");
  require_non_negative(options.tol.value_or(0), "tol");
  require(options.max_iter.value_or(1) >= 1, "max_iter must be at least 1, not ",
          options.max_iter.value_or(1));
  require(options.patience >= 1, "patience must be at least 1, not ", options.patience);
  require(options.adaptive_steps || !options.training.blocks.value_or(false),
          "blocks need adaptive steps: Algorithm 1 takes all pairs");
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
  require_matrices(kWorkMatrices, side, kFewerFeatures, execution);
}

// The loss bends over margins of about 1. With distances far from that scale, it is nearly flat
// or has a sharp corner, and a small change in the objective no longer shows a minimum.
constexpr double kMinSigma = 1e-4, kMaxSigma = 1e6;
bool badly_scaled(double sigma) { return sigma > 0 && (sigma < kMinSigma || sigma > kMaxSigma); }

// The factor L of the prior's metric L'L, if there is a prior.
std::optional<Mat> prior_factor(const ErmmlOptions& options, const Dataset& data,
                                const Execution& execution) {
  const std::optional<Model> prior = fitted_prior(options.prior, data);
  if (!prior) return {};
  const Term& term = prior->terms()[0];
  const auto is_affine = [](const Step& step) {
    return !std::holds_alternative<UnitLength>(step) && !std::holds_alternative<KernelValues>(step);
  };
  require(prior->terms().size() == 1 && std::holds_alternative<Distance>(term.form) &&
              term.weight > 0 && std::all_of(term.map.begin(), term.map.end(), is_affine),
          "ERMML's prior must be a Mahalanobis metric of the features, as KISSME and XQDA give");
  return linear_part(term.map, prior->n_features(), execution).transpose();
}

ErmmlResult result_of(const ErmmlProblem& problem, const Vec& x, Report report, const Dataset& data,
                      Precision precision, const Execution& execution) {
  if (report.status != Status::kCancelled && badly_scaled(problem.typical_distance())) {
    report.status = Status::kBadlyScaled;
  }
  const Mat factor = problem.factor(x, precision);
  return {metric_model(problem.mean(), factor, data, execution), std::move(report),
          to_matrix(problem.privileged_matrix(x))};
}

ApgOptions apg_options(const ErmmlProblem& problem, const Dataset& data,
                       const ErmmlOptions& options) {
  // Algorithm 1 is followed to the last digits, so it stays in double precision.
  const Precision precision =
      options.adaptive_steps ? suitable_precision(data.pairs(), problem.width(), problem.sigma())
                             : Precision::kDouble;
  return {options.accelerated, options.adaptive_steps, options.tol.value_or(kExactTol),
          options.max_iter.value_or(kExactSteps), precision};
}

ErmmlResult fit_exactly(const Dataset& whole, const ErmmlOptions& options,
                        const Execution& execution, const ProgressCallback& progress) {
  const Dataset data = capped(whole, options.training, execution);
  const ErmmlProblem problem(data, options, execution);
  const ApgOptions apg = apg_options(problem, data, options);
  Vec x = problem.start(prior_factor(options, whole, execution));
  // With held-out people, the fit goes back to the step that did best on them.
  Progress best{0, 0};
  Vec best_x;
  double best_quality = -1;
  bool is_exhausted = false;
  const auto goes_on = [&](const Progress& step, const Vec& current) {
    if (progress && !progress(step)) return false;
    if (!options.validation) return true;
    const double quality =
        held_out_quality(problem.form_model(current), *options.validation, execution);
    if (quality > best_quality) best_quality = quality, best = step, best_x = current;
    is_exhausted = step.iteration - best.iteration >= options.patience;
    return !is_exhausted;
  };
  Report report = minimise_apg(problem, x, apg, execution, goes_on);
  if (best.iteration > 0) {
    x = std::move(best_x);
    report.iterations = best.iteration;
    report.objective = best.objective;
    if (is_exhausted) report.status = Status::kConverged;
  }
  return result_of(problem, x, std::move(report), data, apg.precision, execution);
}

// Finds the best number of steps on the split, and takes that many on all the data.
ErmmlResult refit_exactly(const Dataset& data, const Split& split, ErmmlOptions options,
                          const Execution& execution, const ProgressCallback& progress) {
  options.validation = split.test;
  ErmmlResult trial = fit_exactly(split.train, options, execution, progress);
  if (trial.report.status == Status::kCancelled) return trial;
  options.validation.reset();
  options.max_iter = std::max<Index>(trial.report.iterations, 1);
  options.tol = 0;
  ErmmlResult result = fit_exactly(data, options, execution, progress);
  if (result.report.status == Status::kIterationLimit) result.report.status = trial.report.status;
  return result;
}

ErmmlResult fit_on_blocks(const Dataset& data, std::vector<Split> splits,
                          const ErmmlOptions& options, const Execution& execution,
                          const ProgressCallback& progress) {
  if (options.validation)
    splits = {{data, bounded_sample(*options.validation, kHeldOutSamples, 0)}};
  const auto begin = [&](const Dataset& part) {
    const Dataset train = capped(part, options.training, execution);
    auto problem = std::make_unique<ErmmlOnBlocks>(train, prior_factor(options, part, execution),
                                                   options, !splits.empty(), execution);
    return BlockDescent(std::move(problem), train, options.training.seed);
  };
  const BlockDescent descent =
      train_on_blocks(begin, data, splits, options.max_iter, execution, progress);
  const auto& problem = static_cast<const ErmmlOnBlocks&>(descent.problem());
  return result_of(problem.pilot_problem(), descent.solution(), descent.report(), data,
                   Precision::kDouble, execution);
}

// Whether the options say how to minimise, or regularise in another way than by stopping.
bool names_solver(const ErmmlOptions& options) {
  return options.alpha > 0 || !options.accelerated || !options.adaptive_steps || options.tol ||
         options.max_iter;
}

bool starts_shrunk(const Dataset& data, const ErmmlOptions& options) {
  return !names_solver(options) && options.offset == 1 && !options.validation &&
         !options.training.early_stopping && options.training.blocks != false &&
         std::holds_alternative<std::monostate>(options.prior) &&
         data.samples().cols() >= kLeastShrunkWidth;
}

// The number of exact steps after which the splits' held-out sides do best; it may be 0.
Index best_exact_steps(const std::vector<Split>& splits, const ErmmlOptions& options,
                       const Execution& execution) {
  std::vector<std::vector<double>> curves;
  Index longest = 0;
  for (const Split& split : splits) {
    const Dataset train = capped(split.train, options.training, execution);
    const ErmmlProblem problem(train, options, execution);
    Vec x = problem.start(prior_factor(options, split.train, execution));
    const auto quality = [&](const Vec& at) {
      return held_out_quality(problem.form_model(at), split.test, execution);
    };
    const double at_start = quality(x);
    std::vector<double>& gains = curves.emplace_back();
    Index misses = 0;
    const auto goes_on = [&](const Progress&, const Vec& current) {
      // The first steps often lose quality, and the climb back is no miss.
      const double gain = quality(current) - at_start;
      misses += !gains.empty() && gain <= gains.back();
      gains.push_back(gain);
      if (gain == *std::max_element(gains.begin(), gains.end())) misses = 0;
      return misses < options.patience;
    };
    minimise_apg(problem, x, apg_options(problem, train, options), execution, goes_on);
    if (gains.empty()) return 0;
    longest = std::max(longest, length(gains));
  }
  Index best_steps = 0;
  double best_gain = kLeastGainFromStart;
  for (Index step = 0; step < longest; ++step) {
    Vec gains(length(curves));
    for (Index s = 0; s < gains.size(); ++s)
      gains[s] = curves[s][std::min(step, length(curves[s]) - 1)];
    if (assured_gain(gains) > best_gain + kLeastGain)
      best_gain = assured_gain(gains), best_steps = step + 1;
  }
  return best_steps;
}

ErmmlResult fit_from_shrunk_metric(const Dataset& data, ErmmlOptions options,
                                   const Execution& execution, const ProgressCallback& progress) {
  const TrainingOptions& training = options.training;
  constexpr auto kScore = ShrunkScatters::Score::kDistance;
  const double evidence = held_out_evidence(data, kScore, training.seed, execution);
  options.prior = [&](const Dataset& part) {
    return ShrunkScatters(part, kScore, execution).model(evidence, execution);
  };
  const Dataset pilot = bounded_sample(data, kPilotSamples, training.seed);
  const double sigma =
      mean_squared_distance(pilot.pairs(), centred(pilot.pairs(), data.samples()).rows, execution);
  if (sigma > kLeastSigma) options.offset = kShrunkThreshold / sigma;

  std::vector<Split> splits = splits_for_leaving_start(data, training.seed);
  if (!splits.empty() && training.blocks.value_or(is_large(data, training))) {
    return fit_on_blocks(data, std::move(splits), options, execution, progress);
  }
  options.max_iter = best_exact_steps(splits, options, execution);
  if (options.max_iter == 0) return fit_on_blocks(data, {}, options, execution, progress);
  options.tol = 0;
  ErmmlResult result = fit_exactly(data, options, execution, progress);
  if (result.report.status == Status::kIterationLimit) result.report.status = Status::kConverged;
  return result;
}

bool stops_early_by_default(const Dataset& data, const ErmmlOptions& options) {
  const PairSet& pairs = data.pairs();
  const Index n_rows = pairs.is_listed() ? pairs.size() : length(pairs.rows());
  return !names_solver(options) && n_rows >= kAmpleRowsPerFeature * data.samples().cols() &&
         n_validation_units(pairs) >= (pairs.is_listed() ? kAmplePairs : kAmplePeople);
}

}  // namespace

ErmmlResult fit_ermml(const Dataset& data, const ErmmlOptions& options, const Execution& execution,
                      const ProgressCallback& progress) {
  check(data, options, execution);
  const PairSet& pairs = training_pairs(data);
  if (starts_shrunk(data, options))
    return fit_from_shrunk_metric(data, options, execution, progress);
  const TrainingOptions& training = options.training;
  const bool on_blocks = training.blocks.value_or(options.accelerated && options.adaptive_steps &&
                                                  is_large(data, training));
  std::vector<Split> splits;
  if (!options.validation &&
      training.early_stopping.value_or(stops_early_by_default(data, options))) {
    splits = on_blocks ? validation_splits(data, training.seed) : hold_out(data, 1, training.seed);
    if (splits.empty() && training.early_stopping) refuse_early_stopping(pairs);
  }
  if (on_blocks) return fit_on_blocks(data, std::move(splits), options, execution, progress);
  return splits.empty() ? fit_exactly(data, options, execution, progress)
                        : refit_exactly(data, splits[0], options, execution, progress);
}

}  // namespace pvcore
