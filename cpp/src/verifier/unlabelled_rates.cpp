// A person who is split in two adds high scores between groups, which makes a threshold strict.
// Two who are joined take away the very highest, which would make it lenient. With K groups, a
// grouping that joins one in ten wrongly hides a share of about 0.2 / K of the different pairs. So
// the scores count only down to a rate of 1 / K, with a margin, and a tail is drawn on from there.
#include "verifier/unlabelled_rates.hpp"

#include <cmath>

#include "base/checks.hpp"
#include "base/lists.hpp"
#include "base/top_k.hpp"
#include "linalg/dense.hpp"
#include "pvcore/scoring.hpp"

namespace pvcore {
namespace {

constexpr double kRateMargin = 1.2;
// A model that has seen a person's other groups scores them too well, as it does its own samples.
// With most links between groups, Market-1501's training people needed this much more.
constexpr double kMarginPerLeak = 0.8;
// The tail is exponential, and has the slope of the scores over this factor of rates. With few
// groups that stretch would be their bulk, so it starts no higher than the second.
constexpr double kSlopeStretch = 4, kHighestTailStart = 0.03;
// More of each group would leave room for fewer groups, in which the evidence is counted.
constexpr Index kRowsOfAGroup = 4;

void allow_for_wrong_joins(Calibration& calibration, Index n_groups, double margin) {
  const Calibration seen = calibration;
  const auto with_margin = [&](double rate) { return seen.threshold_for(rate / margin); };
  const double start = std::min(1 / static_cast<double>(n_groups), kHighestTailStart);
  const double at_start = with_margin(start);
  const double scale = (at_start - with_margin(kSlopeStretch * start)) / std::log(kSlopeStretch);
  RateCurve& curve = *calibration.curve;
  for (Index k = 1; k < length(curve.rates); ++k) {
    double& threshold = curve.thresholds[k] = with_margin(curve.rates[k]);
    if (curve.rates[k] < start && threshold < kInfinity) {
      threshold = std::max(threshold, at_start + scale * std::log(start / curve.rates[k]));
    }
  }
}

}  // namespace

GroupTrials::GroupTrials(Samples samples, const Groups& groups, Span<const Index> cameras)
    : samples_(samples), groups_(groups), members_(groups), cameras_(cameras) {}

void GroupTrials::score(const Model& model, Span<const Index> groups, Index n_rows,
                        const Execution& execution) {
  const Index most = std::max(kRowsOfAGroup, n_rows / groups.size());
  std::vector<Index> rows;
  for (const Index group : groups) {
    const Index count = std::min(most, n_rows - length(rows));
    rows = evenly_spaced(members_[group], count, std::move(rows));
  }
  const Mat chosen = gather(samples_, rows);
  Mat scores(rows.size(), rows.size());
  score_matrix(model, chosen, chosen, {scores.data(), scores.size()}, execution);
  std::vector<Index> last_met(groups_.count(), -1);
  for (Index i = 0; i < length(rows); ++i) {
    selves_.push_back(scores(i, i));
    for (Index j = i + 1; j < length(rows); ++j) {
      if (!cameras_.empty() && cameras_[rows[i]] == cameras_[rows[j]]) continue;
      const Index a = groups_.of[rows[i]], b = groups_.of[rows[j]];
      (a == b ? within_ : between_).push_back(scores(i, j));
      if (a == b) continue;
      owners_.push_back({a, b});
      n_pairs_of_groups_ += last_met[b] != a;
      last_met[b] = a;
    }
  }
}

std::optional<Decision> GroupTrials::decision(const Target& target, double leak) const {
  if (between_.empty()) return {};
  Impostors impostors{
      {}, std::vector<double>(groups_.count()), length(between_), n_pairs_of_groups_, {}};
  TopK highest(n_highest(impostors.n_pairs, n_pairs_of_groups_));
  for (Index k = 0; k < impostors.n_pairs; ++k) {
    highest.offer(between_[k], k);
    ++impostors.pairs_by_person[owners_[k].first];
    ++impostors.pairs_by_person[owners_[k].second];
  }
  for (const auto [score, k] : highest.sorted()) impostors.highest.push_back({score, owners_[k]});
  std::vector<double> selves = selves_;
  std::sort(selves.begin(), selves.end());
  impostors.self_score = selves[selves.size() / 2];

  Calibration calibration = (within_.empty() ? decide(between_, {}, impostors, target)
                                             : decide(Roc(within_, between_), impostors, target))
                                .calibration;
  allow_for_wrong_joins(calibration, groups_.count(), kRateMargin + kMarginPerLeak * leak);
  for (double& threshold : calibration.curve->thresholds) {
    if (threshold >= selves.back()) threshold = kInfinity;  // Not even a copy would pass.
  }
  // The pairs within groups are the easy ones, so they say nothing of a true accept rate.
  calibration.curve->upper_quartile.reset();
  return Decision{calibration.threshold_for(*target.false_accept_rate), std::move(calibration)};
}

}  // namespace pvcore
