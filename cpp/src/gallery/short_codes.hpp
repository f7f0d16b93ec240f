// A single query is bound by the speed of memory, so it first reads a few bits for each feature.
#pragma once

#include <cstdint>

#include "base/parallel.hpp"
#include "linalg/dense.hpp"

namespace pvcore {

/// Scalar quantisation of some vectors, with a bound on what it loses. Each feature is
///
///   v = least + step * (code + residual),
///
/// where the codes span that feature's range, and |residual| is kept for each vector.
class ShortCodes {
 public:
  /// One thread's memory for `bound_scores`.
  struct Scratch {
    Eigen::VectorXf weights, sums;
    Vec bounds;
  };

  /// `count` is a multiple of 16. Only this allocates.
  ShortCodes(Index width, Index count);

  /// Sets the ranges from the first `count` columns of `vectors`, and codes them.
  void fit(const Dense<float>& vectors) noexcept;
  /// Codes some columns again. A value beyond its range only makes the residual larger.
  void update(const Dense<float>& vectors, Range columns) noexcept;

  /// For each vector v, a number that left . v + self does not exceed, but for rounding in double.
  const Vec& bound_scores(const float* left, const float* selves, Scratch& scratch) const;

 private:
  Dense<std::int32_t> words_;  // a vector in each column, with several codes in a word
  Vec least_, steps_;
  Eigen::VectorXf residuals_;
};

}  // namespace pvcore
