// Means and scatter matrices over a set of pairs.
#pragma once

#include <optional>

#include "pairs/pair_set.hpp"

namespace pvcore {

/// The samples that a PairSet uses, in its order, less their mean.
struct Centred {
  RowVec mean;
  Mat rows;
};
Centred centred(const PairSet& pairs, Samples samples);

/// The pairs of training data, which must have both classes.
const PairSet& training_pairs(const Dataset& data);

/// -|x_i - x_j|^2
PairForm negated_distances(Mat samples);

/// x_i - x_j, a row for each pair of a listed set; with a `label`, for the pairs that have it.
Mat differences(const PairSet& pairs, const Mat& samples, std::optional<double> label = {});

/// The sum of w (x_i - x_j)(x_i - x_j)', as X' Laplacian X. It overwrites `sums`.
Mat difference_scatter(const MatView& samples, const Vec& degree, MatRef sums,
                       const Execution& execution, Precision precision = Precision::kDouble);

/// S+ or S-: the mean of (x_i - x_j)(x_i - x_j)' over the pairs of one class.
Mat class_scatter(const PairSet& pairs, const Mat& samples, bool same, const Execution& execution);

/// sigma: the mean of |x_i - x_j|^2 over all the pairs.
double mean_squared_distance(const PairSet& pairs, const Mat& samples, const Execution& execution);

}  // namespace pvcore
