#include "grouping/calibrated_cuts.hpp"

#include <cmath>

#include "linalg/dense.hpp"
#include "pvcore/scoring.hpp"

namespace pvcore {
namespace {

// Where many samples have a true partner, the cut for strangers would split people for the sake of
// few. So the wrong links may also be this share of the right ones, as with a false discovery rate.
constexpr double kFalseDiscoveries = 0.2;
// But never more than this for each sample. On the training people of LFW and speechocean, 0.1
// split more people and 1 merged more. Among groups of h samples there are h times fewer to be
// mistaken for, so the rate may be h times higher.
constexpr double kMostFalseLinks = 0.3;
// So many samples show the share that has a partner. They are scored against this many at a time.
constexpr Index kProbes = 512, kScoredAtOnce = 4096;
constexpr int kLinkSteps = 20;

/// For evenly spaced samples, the best score against any other.
std::vector<double> nearest_scores(const Model& model, Samples samples,
                                   const std::vector<std::uint8_t>& may_join,
                                   const Execution& execution) {
  const Index n = samples.rows(), count = std::min(n, kProbes);
  Matrix probes(count, samples.cols());
  for (Index i = 0; i < count; ++i) samples.copy_row(i * n / count, &probes(i, 0));
  std::vector<double> nearest(count, -kInfinity), scores;
  for (Index first = 0; first < n; first += kScoredAtOnce) {
    const Index width = std::min(kScoredAtOnce, n - first);
    scores.resize(count * width);
    score_matrix(model, probes, samples.middle_rows(first, width), scores, execution);
    for (Index i = 0; i < count; ++i) {
      for (Index j = 0, own = i * n / count; j < width && may_join[own]; ++j) {
        if (first + j == own || !may_join[first + j]) continue;
        nearest[i] = std::max(nearest[i], scores[i * width + j]);
      }
    }
  }
  return nearest;
}

/// The share of the samples that have a true partner above the cut for this many links.
double share_with_partner(const std::vector<double>& nearest, double cut, double links) {
  const auto count = static_cast<double>(nearest.size());
  const auto linked = static_cast<double>(
      std::count_if(nearest.begin(), nearest.end(), [&](double score) { return score > cut; }));
  // A wrong link joins two samples. Chance may give a pair more than expected, and a deviation.
  const double wrong = links * (count - linked);
  return std::max(linked - wrong - std::sqrt(2 * wrong) - 2, 0.0) / count;
}

/// A cut that only the extrapolation takes above most same pairs would split nearly everybody.
void require_usable(const Calibration& calibration, double rate) {
  const std::optional<RateCurve>& curve = calibration.curve;
  if (!curve || !curve->upper_quartile || curve->n_pairs_of_people == 0) return;
  const double lowest_seen = 1 / static_cast<double>(curve->n_pairs_of_people);
  if (calibration.threshold_for(lowest_seen) < *curve->upper_quartile &&
      calibration.threshold_for(rate) > *curve->upper_quartile) {
    calibration.refuse(rate);
  }
}

std::vector<double> cuts_for(const Calibration& calibration, const std::vector<double>& nearest,
                             Index n) {
  const double even =
      calibration.slope > 0 ? -calibration.intercept / calibration.slope : kInfinity;
  const auto rate_of = [&](double links) { return links / static_cast<double>(n); };
  const auto cut_at = [&](double links) {
    return std::max(even, calibration.require_threshold_for(rate_of(links)));
  };
  // From the mildest cut, down to the first that the partners above it justify.
  double links = kMostFalseLinks;
  const bool people_recur = share_with_partner(nearest, cut_at(links), links) > 0;
  for (int step = 0; step < kLinkSteps; ++step) {
    const double right = share_with_partner(nearest, cut_at(links), links);
    links = std::min(kJoinedStrangers + kFalseDiscoveries * right / (1 - right), kMostFalseLinks);
  }
  require_usable(calibration, rate_of(people_recur ? links : kMostFalseLinks));
  std::vector<double> cuts(n);
  for (Index h = 1; h <= n; ++h) {
    cuts[h - 1] = cut_at(h == 1 ? links : kMostFalseLinks * static_cast<double>(h));
  }
  return cuts;
}

}  // namespace

std::vector<double> calibrated_cuts(const Model& model, Samples samples,
                                    const std::vector<std::uint8_t>& may_join,
                                    const Execution& execution) {
  return cuts_for(*model.calibration, nearest_scores(model, samples, may_join, execution),
                  samples.rows());
}

}  // namespace pvcore
