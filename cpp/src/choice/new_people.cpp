#include "choice/new_people.hpp"

#include "base/checks.hpp"
#include "base/parallel.hpp"

namespace pvcore {
namespace {

// Where the choice does not fix them: 4.5 million pairs at a time.
constexpr Index kCalibrationSamples = 3000;
// Held out, to place a threshold or measure a shift of the scores.
constexpr Index kCalibrationPeople = 100;
// With fewer people, fits differ more by chance than by size. With more, they hardly differ.
constexpr Index kDriftPeople[] = {50, 500};
constexpr double kMaxDrift = 1.5;  // A larger change of scale is chance.
// The drift slows as the data grow: a whole step made thresholds too lenient.
constexpr double kDamping = 0.75;
// Only people who share a fold meet, and a few pairs of people may lack the look-alikes behind most
// false accepts. So few people are dealt again, up to this many pairs or this many deals.
constexpr Index kPairsOfPeople = 300, kMostDeals = 4;
// In those deals, so that a third of all the pairs of people meet in each.
constexpr Index kFurtherSplits = 3;
constexpr char kCalibrating[] = "Calibrating";

// Each fold, trained on the share of its people that it has of everybody's items; or none.
std::vector<Fold> smaller_folds(const Crowd& crowd, Span<const Fold> folds, std::uint32_t seed) {
  std::vector<Fold> smaller;
  for (const Fold& fold : folds) {
    std::vector<Index> owners, train;
    for (const Index item : fold.train) owners.push_back(crowd.owner(item));
    const Groups present = Groups::by(owners);
    const std::vector<Index> rank = shuffled(first_numbers(present.count()), seed++);
    const Index n_kept = (present.count() * length(owners) + crowd.n_items() / 2) / crowd.n_items();
    for (Index k = 0; k < length(owners); ++k) {
      if (rank[present.of[k]] < n_kept) train.push_back(fold.train[k]);
    }
    if (!has_both_classes(crowd.pairs(), train)) return {};
    smaller.push_back(crowd.fold_of(std::move(train), fold.held_out));
  }
  return smaller;
}

Anchors impostor_anchors(const std::vector<Fold>& folds, const FoldScores& scores) {
  std::vector<double> different;
  for (Index f = 0; f < length(folds); ++f) {
    const std::vector<float>& own = scores.folds[f];
    different.insert(different.end(), own.begin() + folds[f].held_out.n_same, own.end());
  }
  return Anchors::of(std::move(different));
}

}  // namespace

void ScoredTrials::add(const Crowd& crowd, const PairSample& sample, Span<const double> values) {
  scores.insert(scores.end(), values.begin(), values.end());
  same.insert(same.end(), sample.n_same, 1);
  same.resize(scores.size());
  const std::vector<Index> owners = at_places(crowd.people.of, sample.positions);
  people.reserve(scores.capacity());
  for (const auto [i, j] : sample.index) people.push_back({owners[i], owners[j]});
}

void ScoredTrials::add(const Crowd& crowd, Span<const Fold> folds, const FoldScores& values) {
  std::size_t size = scores.size();
  for (const Fold& fold : folds) size += fold.held_out.index.size();
  scores.reserve(size);
  for (Index f = 0; f < folds.size(); ++f) {
    add(crowd, folds[f].held_out,
        std::vector<double>(values.folds[f].begin(), values.folds[f].end()));
  }
}

double ScoredTrials::least_error() const {
  std::vector<double> classes[2];
  for (Index k = 0; k < length(scores); ++k) classes[same[k]].push_back(scores[k]);
  return Roc(std::move(classes[1]), std::move(classes[0])).least_error(0.5).threshold;
}

ScoredTrials among_everybody(const Model& model, const Fitter& fitter) {
  const Crowd& crowd = fitter.crowd;
  const PairSample sample =
      crowd.pairs_among(crowd.items(), kCalibrationSamples, fitter.settings.seed);
  ScoredTrials trials;
  trials.add(crowd, sample, scores_of(model, crowd, sample, fitter.settings.execution));
  return trials;
}

ScoredTrials out_of_fold(const Sum& sum, const std::vector<Fold>& folds, const FoldScores& scores,
                         Fitter& fitter) {
  const Crowd& crowd = fitter.crowd;
  const std::uint32_t seed = fitter.settings.seed;
  ScoredTrials trials;
  trials.add(crowd, folds, scores);
  Index n_met = 0;
  for (const Fold& fold : folds) {
    const Index n = crowd.n_held_out_people({&fold, 1});
    n_met += n * (n - 1) / 2;
  }
  const Index n_deals = std::min(ceil_div(kPairsOfPeople, std::max<Index>(n_met, 1)), kMostDeals);
  for (std::uint32_t deal = 1; deal < n_deals; ++deal) {
    const std::vector<Fold> more = crowd.folds(kFurtherSplits, seed + deal);
    if (!more.empty()) trials.add(crowd, more, fitter.score(sum, more, kCalibrating));
  }

  const Index n_people = crowd.people.count();
  if (n_people < kDriftPeople[0] || n_people >= kDriftPeople[1]) return trials;
  const auto smaller = smaller_folds(crowd, crowd.leading(folds, kCalibrationPeople), seed);
  if (smaller.empty()) return trials;
  const Anchors before = impostor_anchors(smaller, fitter.score(sum, smaller, kCalibrating));
  const Anchors now = impostor_anchors(smaller, scores);
  const double scale =
      std::pow(std::clamp(now.spread / before.spread, 1 / kMaxDrift, kMaxDrift), kDamping);
  const double shift = kDamping * (now.median - before.median);
  for (double& score : trials.scores) score = now.median + (score - now.median + shift) * scale;
  return trials;
}

ScoredTrials out_of_new_folds(const Sum& sum, Index n_splits, Fitter& fitter) {
  const Crowd& crowd = fitter.crowd;
  const std::vector<Fold> folds = crowd.folds(n_splits, fitter.settings.seed, kCalibrationSamples);
  ScoredTrials trials;
  // One at a time, since each takes nearly the memory of the refit.
  for (const Fold& fold : crowd.leading(folds, kCalibrationPeople)) {
    trials.add(crowd, {&fold, 1}, fitter.score(sum, {&fold, 1}, kCalibrating));
  }
  return trials;
}

}  // namespace pvcore
