// Logistic regression of the class on the score, with equal weight on the two classes.
#pragma once

#include "pvcore/roc.hpp"

namespace pvcore {

struct Line {
  double slope;
  double intercept;
};

/// The map from scores to log-likelihood ratios with the least Cllr. Its slope is never negative,
/// and stays finite when the classes do not overlap.
Line fit_logistic(const Roc& scores);

}  // namespace pvcore
