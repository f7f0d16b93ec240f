#include "pvcore/calibration.hpp"

#include <cmath>

#include "base/checks.hpp"
#include "metrics/logistic.hpp"
#include "metrics/rates.hpp"

namespace pvcore {

double Calibration::probability(double score) const {
  const double log_odds = llr(score) + std::log(p_target / (1 - p_target));
  return 1 / (1 + std::exp(-log_odds));
}

double Calibration::threshold_for(double rate) const {
  require(n_impostors > 0 && !tail_counts.empty() && tail_counts[0] == 0 &&
              tail_counts.size() == tail_thresholds.size(),
          "this calibration holds no impostor scores to derive a threshold from");
  const Index allowed = allowed_false_accepts(rate, n_impostors);
  const auto beyond = std::upper_bound(tail_counts.begin(), tail_counts.end(), allowed);
  return tail_thresholds[beyond - tail_counts.begin() - 1];
}

Decision calibrate(const Roc& scores, std::optional<double> far, double p_target) {
  require_probability(p_target, "p_target");
  if (far) require_probability(*far, "far");

  Calibration calibration;
  const Line line = fit_logistic(scores);
  calibration.slope = line.slope;
  calibration.intercept = line.intercept;
  calibration.p_target = p_target;
  calibration.far = far;

  const Index n = calibration.n_impostors = length(scores.impostor());
  for (Index count = 0;; count = std::min(n, count + std::max<Index>(1, count / 1000))) {
    calibration.tail_counts.push_back(count);
    calibration.tail_thresholds.push_back(scores.at_false_accepts(count).threshold);
    if (count == n) break;
  }
  const OperatingPoint point = far ? scores.at_far(*far) : scores.least_error(p_target);
  return {point.threshold, std::move(calibration)};
}

}  // namespace pvcore
