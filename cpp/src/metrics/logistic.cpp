#include "metrics/logistic.hpp"

#include <cmath>

#include "base/checks.hpp"

namespace pvcore {
namespace {

/// A standardised score, with a label of +1 or -1.
struct Observation {
  double z;
  double label;
  double weight;
};

/// Centres and scales by quartiles, which no outlier moves. Halves are taken against overflow.
class Standardiser {
 public:
  explicit Standardiser(const Roc& roc) {
    const auto &genuine = roc.genuine(), &impostor = roc.impostor();
    centre_ = quartile(genuine, 2) / 2 + quartile(impostor, 2) / 2;
    for (const Index q : {1, 0}) {
      if (half_scale_ > 0) break;
      half_scale_ = std::max(quartile(genuine, 4 - q), quartile(impostor, 4 - q)) / 2 -
                    std::min(quartile(genuine, q), quartile(impostor, q)) / 2;
    }
  }

  static double quartile(const std::vector<double>& sorted, Index q) {
    return sorted[((length(sorted) - 1) * q + 2) / 4];
  }
  bool all_equal() const { return half_scale_ == 0; }
  double operator()(double score) const {
    return std::clamp((score / 2 - centre_ / 2) / half_scale_, -1e100, 1e100);
  }
  Line undo(Line line) const {
    const double slope = line.slope / 2 / half_scale_;
    return {slope, line.intercept - slope * centre_};
  }

 private:
  double centre_ = 0;
  double half_scale_ = 0;
};

/// Neighbours are replaced by their mean, in runs of at most 0.1% of the way to the nearer end.
/// That keeps the tails exact, and turns millions of scores into 20,000.
void add_class(const std::vector<double>& sorted, double label, const Standardiser& standardise,
               std::vector<Observation>& out) {
  const Index n = length(sorted);
  for (Index first = 0; first < n;) {
    const Index count = 1 + std::min(first, n - first) / 1000;
    double sum = 0;
    for (Index i = first; i < first + count; ++i) sum += standardise(sorted[i]);
    const double size = static_cast<double>(count);
    out.push_back({sum / size, label, size / static_cast<double>(n)});
    first += count;
  }
}

double logistic_loss(const std::vector<Observation>& data, Line line) {
  double sum = 0;
  for (const auto& [z, label, weight] : data) {
    const double margin = label * (line.slope * z + line.intercept);
    sum += weight * (std::max(-margin, 0.0) + std::log1p(std::exp(-std::abs(margin))));
  }
  return sum;
}

struct NewtonStep {
  Line direction;
  double decrement;  ///< Twice the fall in loss that the step predicts.
};

NewtonStep newton_step(const std::vector<Observation>& data, Line line) {
  // About the curvature-weighted mean of z, the Hessian is diagonal.
  double pull = 0, pull_z = 0, curvature = 0, mean = 0, spread = 0;
  for (const auto& [z, label, weight] : data) {
    const double wrong = 1 / (1 + std::exp(label * (line.slope * z + line.intercept)));
    pull += weight * label * wrong;
    pull_z += weight * label * wrong * z;
    const double h = weight * wrong * (1 - wrong);
    if (h == 0) continue;
    const double share = h / (curvature + h);
    spread += curvature * share * (z - mean) * (z - mean);
    mean += share * (z - mean);
    curvature += h;
  }
  const double slope = (pull_z - mean * pull) / spread, level = pull / curvature;
  return {{slope, level - slope * mean}, slope * slope * spread + level * pull};
}

Line minimise_loss(const std::vector<Observation>& data) {
  // A slope of 1 silences outliers on the right side of the threshold; one of 0 suits the others.
  Line line{logistic_loss(data, {1, 0}) < logistic_loss(data, {0, 0}) ? 1.0 : 0.0, 0};
  double loss = logistic_loss(data, line);
  for (int iteration = 0; iteration < 100; ++iteration) {
    const auto [direction, decrement] = newton_step(data, line);
    if (!(decrement > 1e-14)) break;
    for (double step = 1;; step /= 2) {
      if (step < 1e-12) return line;
      const Line next{line.slope + step * direction.slope,
                      line.intercept + step * direction.intercept};
      const double next_loss = logistic_loss(data, next);
      if (next_loss < loss) {
        line = next;
        loss = next_loss;
        break;
      }
    }
  }
  return line;
}

}  // namespace

Line fit_logistic(const Roc& scores) {
  const auto &genuine = scores.genuine(), &impostor = scores.impostor();
  const Standardiser standardise(scores);
  if (standardise.all_equal()) return {0, 0};

  std::vector<Observation> data;
  add_class(genuine, 1, standardise, data);
  add_class(impostor, -1, standardise, data);
  // In the manner of Platt's targets: one mislabelled pair at the median of each class keeps the
  // ratio there near the number of pairs when the classes are separable.
  const double one_pair = 1 / static_cast<double>(genuine.size() + impostor.size());
  data.push_back({standardise(Standardiser::quartile(genuine, 2)), -1, one_pair});
  data.push_back({standardise(Standardiser::quartile(impostor, 2)), 1, one_pair});

  // The loss is convex, so if the best slope is negative, the best allowed one is 0.
  const Line best = minimise_loss(data);
  const Line line = best.slope > 0 ? standardise.undo(best) : Line{0, 0};
  require(std::isfinite(line.slope) && std::isfinite(line.intercept),
          "the scores differ too little to be calibrated");
  return line;
}

}  // namespace pvcore
