// A single query is bound by the speed of memory, so it first reads a byte for each feature.
#pragma once

#include <cstdint>

#include "base/parallel.hpp"
#include "linalg/dense.hpp"

namespace pvcore {

/// Scalar quantisation of some vectors, with a bound on what it loses. Each feature is
///
///   v = middle + step * (code + residual),
///
/// where the codes -127 to 127 span that feature's range, and |residual| is kept for each vector.
class ByteCodes {
 public:
  /// One thread's memory for `bound_products`.
  struct Scratch {
    std::vector<std::int16_t> weights;
    std::vector<std::int32_t> sums;
    std::vector<double> bounds;
  };

  /// `count` is a multiple of 4. Only this allocates.
  ByteCodes(Index width, Index count);

  /// Sets the ranges from the first `count` columns of `vectors`, and codes them.
  void fit(const Dense<float>& vectors) noexcept;
  /// Codes some columns again. A value beyond its range only makes the residual larger.
  void update(const Dense<float>& vectors, Range columns) noexcept;

  /// For each vector v, a number that left . v does not exceed, but for rounding in double.
  const std::vector<double>& bound_products(const float* left, Scratch& scratch) const;

 private:
  Dense<std::int8_t> codes_;  // a vector in each row
  Vec middles_, steps_, residuals_;
};

}  // namespace pvcore
