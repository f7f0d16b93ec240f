#include "gallery/byte_codes.hpp"

#include <cmath>

#include "base/dispatch.hpp"

namespace pvcore {
namespace {

constexpr int kMaxCode = 127;
/// For a constant feature. It is far below every float, yet leaves residuals a finite square.
constexpr double kLeastStep = 0x1p-200;
/// Vectors coded together: the rows that they write stay in the first cache.
constexpr Index kTile = 32;

/// Codes one feature of n <= kTile vectors, and adds their squared residuals to `squares`.
PVCORE_CLONES void quantise(const float* values, Index n, double middle, double step,
                            std::int8_t* codes, Index stride, double* squares) {
  const double per_step = 1 / step;
  int rounded[kTile];
#pragma omp simd
  for (Index j = 0; j < n; ++j) {
    const double exact = (values[j] - middle) * per_step;
    const double below = exact < kMaxCode ? exact : kMaxCode;  // which also replaces NaN
    const double within = below > -kMaxCode ? below : -kMaxCode;
    rounded[j] = static_cast<int>(within + (kMaxCode + 0.5)) - kMaxCode;
    squares[j] += (exact - rounded[j]) * (exact - rounded[j]);
  }
  for (Index j = 0; j < n; ++j) codes[j * stride] = static_cast<std::int8_t>(rounded[j]);
}

/// sums = codes * weights. Products of 16 bits summed in 32 are one instruction on x86 and ARM.
PVCORE_CLONES void multiply(const std::int8_t* codes, Index count, Index width,
                            const std::int16_t* weights, std::int32_t* sums) {
  for (Index j = 0; j < count; j += 4, codes += 4 * width) {
    std::int32_t s0 = 0, s1 = 0, s2 = 0, s3 = 0;
    for (Index c = 0; c < width; ++c) {
      s0 += weights[c] * std::int16_t{codes[c]};
      s1 += weights[c] * std::int16_t{codes[width + c]};
      s2 += weights[c] * std::int16_t{codes[2 * width + c]};
      s3 += weights[c] * std::int16_t{codes[3 * width + c]};
    }
    sums[j] = s0;
    sums[j + 1] = s1;
    sums[j + 2] = s2;
    sums[j + 3] = s3;
  }
}

}  // namespace

ByteCodes::ByteCodes(Index width, Index count)
    : codes_(count, width), middles_(width), steps_(width), residuals_(count) {}

void ByteCodes::fit(const Dense<float>& vectors) noexcept {
  for (Index c = 0; c < codes_.cols(); ++c) {
    const auto feature = vectors.row(c).head(codes_.rows());
    const double least = feature.minCoeff(), most = feature.maxCoeff();
    middles_[c] = (least + most) / 2;
    steps_[c] = std::max(kLeastStep, (most - least) / (2 * kMaxCode));
  }
  update(vectors, {0, codes_.rows()});
}

void ByteCodes::update(const Dense<float>& vectors, Range columns) noexcept {
  for (Index first = columns.first; first < columns.end(); first += kTile) {
    auto squares = residuals_.segment(first, std::min(kTile, columns.end() - first));
    squares.setZero();
    for (Index c = 0; c < codes_.cols(); ++c) {
      quantise(&vectors(c, first), squares.size(), middles_[c], steps_[c], &codes_(first, c),
               codes_.cols(), squares.data());
    }
    squares = squares.cwiseSqrt();
  }
}

// With w = left * step, rounded to whole units as w = unit * weights + lost,
//
//   left . v = left . middle + unit * weights . code + lost . code + w . residual.
//
// The last two are at most 127 * sum |lost|, and |w| |residual| by Cauchy-Schwarz.
const std::vector<double>& ByteCodes::bound_products(const float* left, Scratch& scratch) const {
  const Index count = codes_.rows(), width = codes_.cols();
  scratch.weights.resize(width);
  scratch.sums.resize(count);
  scratch.bounds.resize(count);
  const auto query = Eigen::Map<const Eigen::VectorXf>(left, width).cast<double>();
  const auto w = query.cwiseProduct(steps_);
  // As many units as 16 bits hold, and few enough that no sum overflows 32.
  const Index max_weight = std::clamp<Index>(INT32_MAX / (kMaxCode * width), 1, INT16_MAX);
  const double unit = std::max(w.cwiseAbs().maxCoeff() / static_cast<double>(max_weight),
                               std::numeric_limits<double>::min());
  Eigen::Map<Eigen::VectorX<std::int16_t>> weights(scratch.weights.data(), width);
  weights = (w / unit).cast<std::int16_t>();
  const double lost = (w - unit * weights.cast<double>()).cwiseAbs().sum();
  multiply(codes_.data(), count, width, weights.data(), scratch.sums.data());

  const double shared = query.dot(middles_) + kMaxCode * lost;
  const double norm = w.norm() * (1 + 0x1p-20);  // A residual may be huge, and its rounding too.
  for (Index j = 0; j < count; ++j) {
    scratch.bounds[j] = shared + unit * scratch.sums[j] + norm * residuals_[j];
  }
  return scratch.bounds;
}

}  // namespace pvcore
