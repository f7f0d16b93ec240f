// Each band of columns gets a candidate for each setting. The bands' scores are added up.
#include "base/checks.hpp"
#include "base/parallel.hpp"
#include "choice/held_out.hpp"
#include "choice/new_people.hpp"
#include "pvcore/input_checks.hpp"
#include "pvcore/recipes.hpp"
#include "verifier/actions.hpp"
#include "verifier/origins.hpp"
#include "verifier/screening.hpp"

namespace pvcore {
namespace {

const std::vector<std::optional<Index>> kBandComponents{150, 300}, kAllComponents{std::nullopt};
constexpr double kWhiteningRidges[] = {0.03, 0.1, 0.3};  // A step of three changes little.
constexpr double kPldaRidges[] = {2, 8};
constexpr Index kLadfSteps[] = {0, 10, 30};  // At 0 it stays at its prior; many more overfit.
constexpr double kDescriptorWeights[] = {1, 0, 0.5, 2, 4};  // Finer ones would fit the noise.
constexpr Index kWeightRounds = 2;  // In the second, each weight knows all the others.
constexpr Index kTrialBands = 3;    // So many, evenly spread, choose the settings for all.

// LADF keeps its prior's spread, so the bands weigh as PLDA's likelihood ratios would.
std::vector<CandidateModel> band_candidates(const OriginPtr& band,
                                            const std::vector<FusionSettings>& grid) {
  using namespace actions;
  std::vector<CandidateModel> candidates;
  Actions white, prior;
  for (Index k = 0; k < length(grid); ++k) {
    const auto [n_components, ridge, plda_ridge, steps] = grid[k];
    const bool is_new =
        k == 0 || n_components != grid[k - 1].n_components || ridge != grid[k - 1].whitening_ridge;
    if (is_new) white = whiten({n_components, Whitening::kWithin, ridge});
    if (is_new || plda_ridge != grid[k - 1].plda_ridge) prior = plda(plda_ridge);
    candidates.push_back(
        {band, white, steps ? prior + correct_at_its_scale(steps) : prior, Anchors{}});
  }
  return candidates;
}

struct FusionTrials {
  FusionTrials(const Crowd& everybody, const FusionOptions& options, const Execution& execution)
      : crowd(everybody),
        folds(crowd.required_folds(options.n_splits, options.seed, "lower n_splits")),
        fitter(crowd, candidates, {{}, options.seed, {}, execution}) {}

  // Adds a band's scores under each setting to `totals`, from the place `first` on.
  void add(const OriginPtr& band, const std::vector<FusionSettings>& grid, Index first,
           ScoresByCandidate& totals) {
    candidates = band_candidates(band, grid);
    ScoresByCandidate scores;
    fitter.score(first_numbers(length(grid)), folds, "", scores);
    for (Index k = 0; k < length(grid); ++k) {
      scores[-1] = std::move(totals[first + k]);
      totals[first + k] = summed({{-1, 1}, {k, 1}}, scores);
    }
  }

  FusionSettings best(const std::vector<OriginPtr>& bands,
                      const std::vector<FusionSettings>& grid) {
    ScoresByCandidate totals;
    for (Index b = 0; b < length(bands); b += ceil_div(length(bands), kTrialBands)) {
      add(bands[b], grid, 0, totals);
    }
    const HeldOut held_out(crowd, folds, totals, first_numbers(length(grid)), {});
    std::vector<double> qualities;
    for (const Index k : held_out.entrants)
      qualities.push_back(held_out.qualities({{k, 1}}).mean());
    return grid[std::max_element(qualities.begin(), qualities.end()) - qualities.begin()];
  }

  // The descriptors' weights, changed one at a time.
  Sum weigh(const ScoresByCandidate& totals) const {
    const HeldOut held_out(crowd, folds, totals, first_numbers(length(totals)), {});
    Sum sum;
    for (const Index d : held_out.entrants) sum.push_back({d, 1});
    double quality = held_out.qualities(sum).mean();
    for (Index turn = 0; length(sum) > 1 && turn < kWeightRounds * length(sum); ++turn) {
      for (const double weight : kDescriptorWeights) {
        Sum trial = sum;
        trial[turn % length(sum)].second = weight;
        const double own = held_out.qualities(trial).mean();  // All zeros have none.
        if (own > quality) quality = own, sum = trial;
      }
    }
    return sum;
  }

  const Crowd& crowd;
  const std::vector<Fold> folds;
  std::vector<CandidateModel> candidates;
  Fitter fitter;  // One for all the lists of candidates, so that each band is projected once.
};

}  // namespace

FusionResult fit_descriptor_fusion(const Dataset& data, const FusionOptions& options,
                                   const Execution& execution) {
  require(options.band_width >= 1, "band_width must be at least 1, not ", options.band_width);
  const Crowd crowd = crowd_of(data);
  const auto descriptors = descriptors_or_all(options.descriptors, data.samples().cols());
  FusionTrials trials(crowd, options, execution);
  const bool is_cut = crowd.n_samples() > options.band_width;
  const auto& sizes = is_cut ? kBandComponents : kAllComponents;
  std::vector<OriginPtr> bands;
  std::vector<Index> descriptor_of;
  for (Index d = 0; d < length(descriptors); ++d) {
    const auto [first, width] = descriptors[d].columns;
    for (Index b = 0, count = is_cut ? ceil_div(width, options.band_width) : 1; b < count; ++b) {
      const Columns band{first + width * b / count, width * (b + 1) / count - width * b / count};
      bands.push_back(projected({"", band}, crowd, sizes.back(), {}, execution));
      descriptor_of.push_back(d);
    }
  }

  std::vector<FusionSettings> grid;
  for (const auto size : sizes) {
    for (const double ridge : kWhiteningRidges) {
      for (const double plda_ridge : kPldaRidges) grid.push_back({size, ridge, plda_ridge, 0});
    }
  }
  FusionSettings best = trials.best(bands, grid);
  if (options.correct) {
    grid.clear();
    for (const Index steps : kLadfSteps) grid.push_back(best), grid.back().ladf_steps = steps;
    best = trials.best(bands, grid);
  }
  ScoresByCandidate totals;
  for (Index b = 0; b < length(bands); ++b) trials.add(bands[b], {best}, descriptor_of[b], totals);
  const Sum weighted = trials.weigh(totals);

  trials.candidates.clear();
  Sum sum;
  for (Index b = 0; b < length(bands); ++b) {
    trials.candidates.push_back(band_candidates(bands[b], {best})[0]);
    if (const double weight = weighted[descriptor_of[b]].second) sum.push_back({b, weight});
  }
  FusionResult result{trials.fitter.refit(sum), best, {}};
  ScoredTrials scored;
  scored.add(crowd, trials.folds, summed(weighted, totals));
  result.model.threshold = scored.least_error();
  result.model.training = training_statistics(crowd.data);
  for (const auto& term : weighted) result.weights.push_back(term.second);
  return result;
}

}  // namespace pvcore
