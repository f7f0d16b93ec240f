#include "learners/shrinkage.hpp"

#include "base/checks.hpp"
#include "learners/plda.hpp"
#include "pairs/blocks.hpp"
#include "pvcore/sufficient_statistics.hpp"
#include "solvers/training.hpp"

namespace pvcore {
namespace {

// The share that is kept rises with the people toward a limit, and is halfway there at some number.
// These did best on the training people of sets of faces, voices and pedestrians.
struct Share {
  double limit, halfway;

  // `evidence` multiplies the share's odds.
  double at(double n_people, double evidence) const {
    const double usual = limit * n_people / (n_people + halfway);
    return evidence * usual / (1 - usual + evidence * usual);
  }
};
constexpr Share kWithinShare{0.6, 300}, kBetweenShare{0.9, 60};
// A distance has no term for each sample, with which PLDA offsets chance in the covariances. So it
// counts each person as this much.
constexpr double kWorthForDistance = 0.5;

// What is left of the mean is at most this many times the samples' spread about it. No network's
// origin lies further off, and a larger offset would swamp the scores' digits.
constexpr double kMostOffset = 3;
// Of the spread. People who seem not to differ at all still get a score that ranks by distance.
constexpr double kLeastBetweenVariance = 1e-3;

// Quality changes slowly with the evidence, so it is tried in steps of this factor.
constexpr double kEvidenceStep = 4;
// Upward, the even part of W then falls to a millionth. Downward, the score is nearly the cosine.
constexpr int kMostStepsUp = 10, kMostStepsDown = 3;
// In log_auc. Neighbouring steps differ by less than this through chance alone.
constexpr double kLeastEvidenceGain = 2e-3;
// Each fold then holds out two people.
constexpr Index kLeastPeopleForEvidence = 10;

}  // namespace

ShrunkScatters::ShrunkScatters(const Dataset& data, Score score, const Execution& execution)
    : ShrunkScatters(Scatters(data, execution, score == Score::kLikelihoodRatio), score,
                     execution) {
  if (data.pairs().is_listed()) {
    scatters_.n_people = static_cast<double>(n_people_with_same_pair(data));
  }
}

ShrunkScatters::ShrunkScatters(Scatters scatters, Score score, const Execution& execution)
    : score_(score), scatters_(std::move(scatters)), between_(scatters_.between(execution)) {}

Model ShrunkScatters::model(double evidence, const Execution& execution) const {
  const double n_people = scatters_.n_people * (score_ == Score::kDistance ? kWorthForDistance : 1);
  const double of_within = kWithinShare.at(n_people, evidence);
  const double of_between = kBetweenShare.at(n_people, std::min(evidence, 1.0));
  Mat between = of_between * between_;
  between.diagonal().array() +=
      (1 - of_between) *
      std::max(between_.diagonal().mean(), kLeastBetweenVariance * scatters_.spread());
  // The shrunk W is of_within / 2 * (S+ + ridge * I).
  const double ridge = scatters_.same.diagonal().mean() * (1 - of_within) / of_within;
  Spectrum ratios =
      scatters_.relative_to_same(between / of_within, ridge, kNegligibleRatio, execution);
  ratios.vectors *= std::sqrt(2 / of_within);
  if (score_ == Score::kLikelihoodRatio) {
    const double spread = std::sqrt(scatters_.different.trace() / 2),
                 offset = scatters_.mean.norm();
    const double left = (1 - of_between) * offset > kMostOffset * spread
                            ? kMostOffset * spread / offset
                            : 1 - of_between;
    const Centre centre{to_vector((1 - left) * scatters_.mean)};
    return likelihood_ratio({UnitLength{}, centre}, ratios);
  }
  // inv(W) - inv(W + B) weights a direction whose ratio is v by v / (1 + v).
  const Eigen::ArrayXd v = ratios.values.array().max(kNegligibleRatio);
  const Mat factor = (v / (1 + v)).sqrt().matrix().asDiagonal() * ratios.vectors;
  const FeatureMap map{Centre{to_vector(scatters_.mean)}, Projection{to_matrix(factor)}};
  return {factor.cols(), {{map, Distance{}}}};
}

double held_out_evidence(const Dataset& data, ShrunkScatters::Score score, std::uint32_t seed,
                         const Execution& execution) {
  // The choice is relative to the number of people, so it carries over from a sample.
  const Dataset sample = bounded_sample(stand_in(data), kStandInSamples, seed);
  if (n_people_with_same_pair(sample) < kLeastPeopleForEvidence) return 1;
  const std::vector<Split> splits = validation_splits(sample, seed);
  if (splits.empty()) return 1;
  constexpr double kMatricesPerSplit = 3, kWorkMatrices = 10;
  require_matrices(kWorkMatrices + kMatricesPerSplit * static_cast<double>(splits.size()),
                   data.samples().cols(), kFewerFeatures, execution);
  std::vector<ShrunkScatters> scatters;
  for (const Split& split : splits) scatters.emplace_back(split.train, score, execution);
  const auto qualities = [&](double evidence) {
    Vec out(length(splits));
    for (Index s = 0; s < out.size(); ++s) {
      out[s] = held_out_quality(scatters[s].model(evidence, execution), splits[s].test, execution);
    }
    return out;
  };

  // It climbs while the quality rises: upward or, if that gains nothing, downward.
  const Vec at_start = qualities(1);
  for (const int last : {kMostStepsUp, -kMostStepsDown}) {
    double best = 1, best_gain = 0, previous = 0;
    for (int step = 1; step <= std::abs(last); ++step) {
      const double evidence = std::pow(kEvidenceStep, last > 0 ? step : -step);
      const Vec gains = qualities(evidence) - at_start;
      if (gains.mean() <= previous) break;
      previous = gains.mean();
      if (const double gain = assured_gain(gains); gain > best_gain + kLeastEvidenceGain) {
        best = evidence, best_gain = gain;
      }
    }
    if (previous > 0) return best;
  }
  return 1;
}

}  // namespace pvcore
