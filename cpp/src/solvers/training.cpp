#include "solvers/training.hpp"

#include "base/checks.hpp"
#include "base/parallel.hpp"

namespace pvcore {
namespace {

// Quality moves with the logarithm of the steps, so checks come ever more seldom.
constexpr Index kFirstCheck = 8;
constexpr double kCheckGrowth = 1.5;
// Checks that beat neither the best nor the one before. The first steps from a good start often
// lose quality, and the climb back is no miss.
constexpr Index kPatience = 3;

// A last check that gains more than this was cut short by the limit on the steps.
constexpr double kUnfinishedGain = 5e-3;
// With fewer people, steps fit those people, and too few are held out to show it reliably.
constexpr Index kLeastPeopleForSteps = 50;
// A fit whose objective has not levelled off doubles its steps, at most this many times.
constexpr int kMostDoublings = 3;

BlockDescent train_to_minimum(BlockDescent descent, const Dataset& data,
                              std::optional<Index> max_steps, const ProgressCallback& progress) {
  Index steps = max_steps.value_or(default_block_steps(data.pairs()));
  descent.run(steps / 2, progress);
  for (int doublings = 0; steps > 0; ++doublings, steps *= 2) {
    const Vec halfway = descent.solution();
    if (descent.run(steps, progress).status != Status::kConverged) break;
    if (descent.has_levelled_since(halfway)) break;
    if (max_steps || doublings == kMostDoublings) descent.cut_short();
  }
  return descent;
}

}  // namespace

Dataset capped(const Dataset& data, const TrainingOptions& options, const Execution& execution) {
  return options.max_pairs ? data.sampled(*options.max_pairs, options.seed, execution) : data;
}

bool is_large(const Dataset& data, const TrainingOptions& options) {
  const PairSet& pairs = data.pairs();
  if (options.max_pairs && *options.max_pairs <= kMaxListedPairs) return false;
  return !pairs.is_listed() && length(pairs.rows()) > kMaxExactSamples;
}

std::optional<Model> fitted_prior(const PriorModel& prior, const Dataset& data) {
  if (std::holds_alternative<std::monostate>(prior)) return {};
  const auto* learner = std::get_if<PriorLearner>(&prior);
  const Model model = learner ? (*learner)(data) : std::get<Model>(prior);
  require(model.n_features() == data.samples().cols(), "the prior takes ", model.n_features(),
          " features, but X has ", data.samples().cols());
  require(model.normalised_terms().empty(),
          "the prior normalises its scores against a cohort, so it is no quadratic form: put the "
          "normalisation around the learner instead");
  return model;
}

std::vector<Split> splits_for_leaving_start(const Dataset& data, std::uint32_t seed) {
  if (n_people_with_same_pair(data) < kLeastPeopleForSteps) return {};
  return validation_splits(data, seed);
}

BlockDescent train_on_blocks(const std::function<BlockDescent(const Dataset&)>& begin,
                             const Dataset& data, const std::vector<Split>& splits,
                             std::optional<Index> max_steps, const Execution& execution,
                             const ProgressCallback& progress) {
  if (splits.empty()) return train_to_minimum(begin(data), data, max_steps, progress);
  const Index limit = max_steps.value_or(default_block_steps(data.pairs()));
  std::vector<BlockDescent> descents;
  for (const Split& split : splits) descents.push_back(begin(split.train));
  Index steps = 0, best_steps = 0;
  Vec at_start, quality(length(splits));
  double best_gain = 0, last_gain = 0;
  bool is_unfinished = false;
  for (Index misses = 0; misses < kPatience;) {
    for (Index s = 0; s < length(splits); ++s) {
      const Status status = descents[s].run(steps, progress).status;
      if (status != Status::kConverged) return std::move(descents[s]);
      quality[s] = held_out_quality(descents[s].model(), splits[s].test, execution);
    }
    if (steps == 0) at_start = quality;
    const double gain = assured_gain(quality - at_start);
    is_unfinished = gain > best_gain + kUnfinishedGain;
    if (gain > best_gain + kLeastGain) {
      best_gain = gain, best_steps = steps, misses = 0;
    } else if (steps > 0 && gain <= last_gain + kLeastGain) {
      ++misses;
    }
    last_gain = gain;
    if (steps == limit) break;
    const auto grown = static_cast<Index>(kCheckGrowth * static_cast<double>(steps));
    steps = std::min(std::max(grown, steps + kFirstCheck), limit);
  }
  descents.clear();
  BlockDescent descent = begin(data);
  descent.run(best_steps, progress);
  if (is_unfinished) descent.cut_short();
  return descent;
}

}  // namespace pvcore
