// Feature maps on Eigen's matrices.
#pragma once

#include "linalg/dense.hpp"
#include "pvcore/term.hpp"

namespace pvcore {

inline Mat mapped(const FeatureMap& map, const Mat& samples, const Execution& execution) {
  Mat out(samples.rows(), output_width(map, samples.cols()));
  transform(map, samples, {out.data(), out.size()}, execution);
  return out;
}

/// P, for a map that takes x to x P plus a constant.
inline Mat linear_part(const FeatureMap& affine, Index width, const Execution& execution) {
  FeatureMap linear;
  for (const Step& step : affine) {
    if (!std::holds_alternative<Centre>(step)) linear.push_back(step);
  }
  return mapped(linear, Mat::Identity(width, width), execution);
}

}  // namespace pvcore
