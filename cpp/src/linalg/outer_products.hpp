// Weighted sums of outer products, over vectors that are made as they are needed.
#pragma once

#include <functional>
#include <vector>

#include "linalg/dense.hpp"
#include "pvcore/execution.hpp"

namespace pvcore {

struct VectorStream {
  Index count;
  Index width;
  /// Writes vector i. Called once for each, from several threads.
  std::function<void(Index i, double* out)> make;
  /// About how many rows of this width `make` reads.
  Index cost = 1;
};

/// The sum of v v'.
Mat sum_outer_products(const VectorStream& vectors, const Execution& execution);

/// For each column k of `weights`, the sum over i of weights(i, k) v_i v_i'. Neighbouring vectors
/// with equal rows of weights are multiplied once for all the columns, so put them side by side.
std::vector<Mat> sum_outer_products(const VectorStream& vectors, const Mat& weights,
                                    const Execution& execution);

}  // namespace pvcore
