// The data term of every learner: a weighted loss of the margins of a set of pairs.
#pragma once

#include "pairs/pair_set.hpp"
#include "pvcore/loss.hpp"

namespace pvcore {

struct PairLoss {
  Loss kind;
  double same_weight, different_weight;
  /// Of the quadratic piece of kSmoothHinge.
  double width = 1;
  /// Of the log loss's exponential and logarithm.
  Precision precision = Precision::kDouble;

  PairLoss in(Precision other) const { return {kind, same_weight, different_weight, width, other}; }

  /// The sum of weight * loss(label * value). Each value becomes the sum's derivative by it.
  double operator()(const Run& run) const;
};

/// Single where the products are large enough to matter, and sigma keeps them far from its limits.
Precision suitable_precision(const PairSet& pairs, Index n_features, double sigma);

}  // namespace pvcore
