// What the decisions at a threshold cost.
#pragma once

#include "pvcore/roc.hpp"

namespace pvcore {

/// The shares of impostor pairs accepted, and of genuine pairs rejected.
struct Errors {
  double far, frr;
};

Errors errors_at(const Roc& roc, double threshold);

/// The threshold that decides the most pairs rightly, and the share of them that it does.
struct Accuracy {
  double threshold, share;
};

Accuracy best_accuracy(const Roc& roc);

/// The cost of a threshold is c_miss * p_target * FRR + c_fa * (1 - p_target) * FAR.
struct Costs {
  double p_target = 0.01;  ///< The expected share of same pairs.
  double c_miss = 1, c_fa = 1;
};

/// The actual DCF: that cost, over the cost of the best constant answer.
double detection_cost(const Roc& roc, double threshold, const Costs& costs = {});
/// The least detection_cost of any threshold (minDCF).
double min_detection_cost(const Roc& roc, const Costs& costs = {});

}  // namespace pvcore
