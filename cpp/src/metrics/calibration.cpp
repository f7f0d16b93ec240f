#include "pvcore/calibration.hpp"

#include <cmath>
#include <functional>

#include "base/checks.hpp"
#include "metrics/logistic.hpp"
#include "metrics/rates.hpp"

namespace pvcore {
namespace {

/// Linear in the logarithm of the rate.
double interpolated(const RateCurve& curve, double rate) {
  const auto below = std::lower_bound(curve.rates.begin(), curve.rates.end(), rate, std::greater());
  if (below == curve.rates.end()) return curve.thresholds.back();
  const auto i = below - curve.rates.begin();
  if (i == 0) return curve.thresholds[0];
  const double part = std::log(below[-1] / rate) / std::log(below[-1] / below[0]);
  const double low = curve.thresholds[i - 1], high = curve.thresholds[i];
  return std::clamp((1 - part) * low + part * high, low, high);
}

}  // namespace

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
  const double observed = tail_thresholds[beyond - tail_counts.begin() - 1];
  if (!curve || rate == 1) return observed;
  require(!curve->rates.empty() && curve->rates.size() == curve->thresholds.size(),
          "this calibration's curve needs a threshold for each of its rates");
  return std::max(observed, interpolated(*curve, rate));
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
