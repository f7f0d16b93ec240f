// Verification metrics. A pair is accepted when its score exceeds the threshold, and thresholds lie
// midway between adjacent distinct scores, or beyond the ends.
#pragma once

#include <vector>

#include "pvcore/far_macro.hpp"
#include "pvcore/matrix.hpp"

namespace pvcore {

struct OperatingPoint {
  double threshold;
  double far;  ///< The share of impostor pairs accepted.
  double tar;  ///< The share of genuine pairs accepted.
};

/// The scores of same (genuine) and different (impostor) pairs, and the measures of them.
class Roc {
 public:
  /// Throws if a class is empty or a score is NaN. Ascending input saves the sort.
  Roc(std::vector<double> genuine, std::vector<double> impostor);

  const std::vector<double>& genuine() const { return genuine_; }    ///< Ascending.
  const std::vector<double>& impostor() const { return impostor_; }  ///< Ascending.

  /// A tie counts one half.
  double auc() const;
  /// The mean TAR over a logarithmic FAR axis from `min_far` to 1. Like rank-1 it weighs the
  /// hardest impostors most, but it moves smoothly, which suits the choice between models.
  double log_auc(double min_far = 1e-3) const;
  /// Where the linearly interpolated curve crosses FAR = 1 - TAR.
  double eer() const;
  /// The lowest threshold whose FAR is at most `far`.
  OperatingPoint at_far(double far) const;
  /// The lowest threshold that accepts at most `count` impostors.
  OperatingPoint at_false_accepts(Index count) const;
  /// The threshold with the least p_target * (1 - TAR) + (1 - p_target) * FAR.
  OperatingPoint least_error(double p_target) const;
  /// The cost in bits of the scores, read as natural log-likelihood ratios.
  double cllr() const;
  /// That cost after the best monotone map of the scores.
  double min_cllr() const;
  /// Every operating point, from rejecting all to accepting all.
  std::vector<OperatingPoint> curve() const;

 private:
  std::vector<double> genuine_;
  std::vector<double> impostor_;
};

}  // namespace pvcore
