// Means and scatter matrices over a set of pairs.
#pragma once

#include "pairs/pair_set.hpp"

namespace pvcore {

/// A copy of CentredSamples, for solvers that read them many times.
struct Centred {
  RowVec mean;
  Mat rows;
};
Centred centred(const PairSet& pairs, Samples samples);

/// The pairs of training data, which must have both classes.
const PairSet& training_pairs(const Dataset& data);

/// -|x_i - x_j|^2
PairForm negated_distances(Mat samples);

/// x_i - x_j, a row for each pair of a listed set.
Mat differences(const PairSet& pairs, const Mat& samples);

/// The sum of w (x_i - x_j)(x_i - x_j)', as X' Laplacian X. It overwrites `sums`.
Mat difference_scatter(const MatView& samples, const Vec& degree, MatRef sums,
                       const Execution& execution, Precision precision = Precision::kDouble);

/// sigma: the mean of |x_i - x_j|^2 over all the pairs. Unless those are listed, the samples should
/// be centred, or their offset costs digits.
double mean_squared_distance(const PairSet& pairs, const Mat& samples, const Execution& execution);

}  // namespace pvcore
