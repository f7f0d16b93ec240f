// Where to cut.
#include "pvcore/cluster.hpp"

#include <cmath>

#include "base/checks.hpp"
#include "grouping/linkage.hpp"
#include "metrics/quantiles.hpp"
#include "pvcore/scoring.hpp"

namespace pvcore {
namespace {

// The strangers that a sample can expect above the cut. Among groups of h samples there are h times
// fewer to be mistaken for, so the rate may be h times higher. On the training people of LFW and
// speechocean, in collections of 20 to 2,000, 0.1 split more people and 1 merged more.
constexpr double kFalseLinks = 0.3;
// Samples whose pairs stand in for a calibration. They give some 100,000 scores.
constexpr Index kProbes = 448;
// The share of a normal distribution that is less than one deviation above its mean.
constexpr double kOneDeviation = 0.8413;

using ThresholdFor = std::function<double(double)>;

ThresholdFor from_calibration(const Calibration& calibration) {
  const double even =
      calibration.slope > 0 ? -calibration.intercept / calibration.slope : kInfinity;
  return [&, even](double rate) { return std::max(even, calibration.threshold_for(rate)); };
}

// The pairs that the model's own threshold rejects stand for the impostors, and a normal curve is
// fitted to their upper half.
ThresholdFor from_samples(const Model& model, Samples samples, const Execution& execution) {
  require(model.threshold < kInfinity, "the model has no threshold, as after a fit without ",
          "labels, so nothing says where to cut: calibrate it, or give a threshold");
  const Index count = std::min(samples.rows(), kProbes);
  Matrix probes(count, samples.cols()), scores(count, count);
  for (Index i = 0; i < count; ++i) samples.copy_row(i * samples.rows() / count, &probes(i, 0));
  score_matrix(model, probes, probes, {scores.data(), count * count}, execution);
  std::vector<double> rejected;
  for (Index i = 0; i < count; ++i) {
    for (Index j = 0; j < i; ++j) {
      if (!model.accepts(scores(i, j))) rejected.push_back(scores(i, j));
    }
  }
  if (rejected.empty()) rejected.push_back(model.threshold);
  std::sort(rejected.begin(), rejected.end());
  const auto quantile = [&](double share) {
    return rejected[static_cast<std::size_t>(share * static_cast<double>(rejected.size()))];
  };
  return [&, centre = quantile(0.5), above = quantile(kOneDeviation)](double rate) {
    return std::max(model.threshold, centre + normal_deviate(rate) * (above - centre));
  };
}

std::vector<double> cuts_for(const Model& model, Samples samples, const Execution& execution) {
  const Index n = samples.rows();
  const ThresholdFor threshold_for = model.calibration ? from_calibration(*model.calibration)
                                                       : from_samples(model, samples, execution);
  std::vector<double> cuts(n);
  for (Index h = 1; h <= n; ++h) {
    cuts[h - 1] = threshold_for(kFalseLinks * static_cast<double>(h) / static_cast<double>(n));
  }
  return cuts;
}

}  // namespace

std::vector<Index> cluster(const Model& model, Samples samples, std::optional<double> threshold,
                           const Execution& execution) {
  check_samples(samples, model.n_features(), "X");
  require(!threshold || !std::isnan(*threshold), "the threshold is NaN");
  if (samples.rows() == 0) return {};
  const std::vector<double> cuts = threshold ? std::vector<double>(samples.rows(), *threshold)
                                             : cuts_for(model, samples, execution);
  return average_linkage(model, {samples, "X"}, cuts, execution);
}

}  // namespace pvcore
