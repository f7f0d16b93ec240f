#include "gallery/short_codes.hpp"

#include <cmath>

#include "base/dispatch.hpp"
#include "base/lists.hpp"
#include "base/parallel.hpp"

namespace pvcore {
namespace {

constexpr int kLargestCode = 127;
/// The k of the bound. It is tightest at |e| / |w|, which is about this for normal features.
constexpr double kQueryLoss = 1.0 / 150;
/// With this least norm, an entry's error can also carry what does not depend on the query.
constexpr double kLeastNorm = 0x1p-6;
constexpr double kLeastScale = 0x1p-60;  // The product of two does not underflow in float.
/// A scan rounds in float: by less than these shares of the error, and of the self.
constexpr double kErrorRounding = 0x1p-10, kSelfRounding = 0x1p-21;
/// Of the mean spread. A feature that has been constant may yet vary.
constexpr double kLeastSpread = 0.01;

/// A bound on the relative rounding of a sum in double over so many features.
double rounding_in_double(Index width) { return static_cast<double>(width + 8) * 0x1p-50; }

struct Quantised {
  double scale;           ///< Infinite if the values are out of range, and then all else is 0.
  double residual, code;  ///< |r| and |c|
  double rough_residual, rough_code;
};

PVCORE_CLONES Quantised quantise(const double* values, Index n, int largest_code,
                                 std::int8_t* codes) {
  double largest = 0, sum = 0;
#pragma omp simd reduction(max : largest) reduction(+ : sum)
  for (Index j = 0; j < n; ++j) {
    const double size = std::abs(values[j]);
    largest = size > largest ? size : largest, sum += size;
  }
  if (!(sum < ShortCodes::kLargest)) return {kInfinity, 0, 0, 0, 0};
  const double scale = static_cast<float>(std::max(largest / largest_code, kLeastScale));
  const double per_scale = 1 / scale;
  double residual = 0, size = 0, rough_residual = 0, rough_size = 0;
#pragma omp simd reduction(+ : residual, size, rough_residual, rough_size)
  for (Index j = 0; j < n; ++j) {
    const double exact = values[j] * per_scale;
    const int code = static_cast<int>(exact + 128.5) - 128, rough = (code & ~15) + 8;
    codes[j] = static_cast<std::int8_t>(code);
    residual += (exact - code) * (exact - code), size += code * code;
    rough_residual += (exact - rough) * (exact - rough), rough_size += rough * rough;
  }
  return {scale, std::sqrt(residual), std::sqrt(size), std::sqrt(rough_residual),
          std::sqrt(rough_size)};
}

struct Framed {
  double product, magnitude;
};

/// x = (x - centre) / steps. Returns other . (x - centre), and the sum of its terms' sizes.
PVCORE_CLONES Framed into_frame(double* x, const double* centre, const double* other,
                                const double* steps, Index n) {
  double product = 0, magnitude = 0;
#pragma omp simd reduction(+ : product, magnitude)
  for (Index j = 0; j < n; ++j) {
    const double moved = x[j] - centre[j];
    product += other[j] * moved, magnitude += std::abs(other[j] * x[j]);
    magnitude += std::abs(other[j] * centre[j]);
    x[j] = moved / steps[j];
  }
  return {product, magnitude};
}

RowVec spread_of(const MatView& values) {
  const RowVec spread = values.cwiseAbs().colwise().mean();
  return spread.array() + kLeastSpread * spread.mean();
}

}  // namespace

// The bound grows with |left * steps| |z / steps|, which is least where both vary alike. The frame
// is rounded coarsely, so that it reveals nothing of a sample that has since been removed.
CodeFrame frame_for(const Encoder& encoder, MatRef z) {
  const Index n = z.rows(), width = z.cols();
  CodeFrame frame{RowVec(width), {}, RowVec::Zero(width), RowVec::Ones(width)};
  Vec column(n);
  for (Index j = 0; j < width; ++j) {
    column = z.col(j);
    const double median = median_of(column.begin(), column.end());
    column = (column.array() - median).abs();
    const double spread = median_of(column.begin(), column.end());
    const double grid = spread > 0 ? std::ldexp(0.5, std::ilogb(spread)) : 0;
    frame.origin[j] = grid > 0 ? median - std::remainder(median, grid) : median;
  }
  frame.centre = frame.origin;
  if (width == 0) return frame;
  double unused = 0;
  encoder.move_entries(frame.origin, MatMap(frame.centre.data(), 1, width), &unused);
  encoder.fill_left(frame.centre, frame.left_centre);

  z.rowwise() -= frame.origin;
  Mat left(n, width);
  encoder.fill_left(z, left);
  const RowVec of_z = spread_of(z), of_left = spread_of(left);
  const auto rounded = [](double x) { return std::exp2(std::round(4 * std::log2(x)) / 4); };
  RowVec steps = (of_z.array() / of_left.array()).sqrt();
  steps = (steps * (of_z.array() / steps.array()).mean()).unaryExpr(rounded);
  const double unit = rounded((of_left.array() * steps.array()).mean());
  if (unit >= CodeFrame::kLeastUnit && unit <= CodeFrame::kLargestUnit) {
    frame.steps = steps, frame.unit = unit;
  }
  return frame;
}

CodedRows ShortCodes::view(bool is_rough) const {
  return {reinterpret_cast<const std::uint8_t*>(high.get()),
          reinterpret_cast<const std::uint8_t*>(low.get()),
          n_steps,
          scales.data(),
          selves.data(),
          (is_rough ? rough_errors : errors).data()};
}

void ShortCodes::make_room(Index count) {
  const Index needed = in_whole_groups(size + count);
  for (auto* terms : {&scales, &selves, &errors, &rough_errors}) {
    pvcore::make_room(*terms, needed - terms->size());
  }
  if (needed <= capacity) return;
  const Index grown = std::max(needed, 2 * capacity);
  for (auto* plane : {&high, &low}) {
    const std::shared_ptr<char> larger = shared_bytes(plane_size(grown));
    std::copy_n(plane->get(), plane_size(size), larger.get());
    *plane = larger;
  }
  capacity = grown;
}

void ShortCodes::grow(Index count) noexcept {
  for (char* plane : {high.get(), low.get()}) {
    std::fill(plane + plane_size(size), plane + plane_size(size + count), 0);
  }
  size += count;
  for (auto* terms : {&scales, &errors, &rough_errors}) terms->resize(in_whole_groups(size));
  selves.resize(scales.size(), -std::numeric_limits<float>::infinity());
}

void ShortCodes::set(Index row, const Encoder& encoder, const CodeFrame& frame, double* z,
                     double self, std::vector<std::int8_t>& bytes) {
  const Index width = encoder.width();
  double moved = self;
  encoder.move_entries(frame.origin, MatMap(z, 1, width), &moved);
  const Framed framed =
      into_frame(z, frame.centre.data(), frame.left_centre.data(), frame.steps.data(), width);
  bytes.assign(n_steps * kStepFeatures, 0);
  const Quantised q = quantise(z, width, kLargestCode, bytes.data());

  const Index first = offset_of(row);
  for (Index step = 0; step < n_steps; ++step) {
    std::uint32_t a, b;
    std::memcpy(&a, &bytes[step * kStepFeatures], 4);
    std::memcpy(&b, &bytes[step * kStepFeatures + 4], 4);
    constexpr std::uint32_t kUpper = 0xF0F0F0F0;
    const std::uint32_t uppers = (a & kUpper) | (b & kUpper) >> 4;
    const std::uint32_t lowers = (b & ~kUpper) << 4 | (a & ~kUpper);
    std::memcpy(high.get() + first + step * kStepBytes, &uppers, 4);
    std::memcpy(low.get() + first + step * kStepBytes, &lowers, 4);
  }

  const double own = (moved + framed.product) / frame.unit;
  const double magnitude = (std::abs(self) + std::abs(moved) + framed.magnitude) / frame.unit;
  const double rounding = kSelfRounding * std::abs(own) + rounding_in_double(width) * magnitude;
  const auto error_of = [&](double residual, double code) {
    const double lost = q.scale * (residual + kQueryLoss * code) + kLeastScale;
    return static_cast<float>(lost * (1 + kErrorRounding) + rounding / kLeastNorm);
  };
  const bool is_bounded = q.scale < kLargest && rounding < kLargest;
  scales[row] = is_bounded ? static_cast<float>(q.scale) : 0;
  selves[row] = static_cast<float>(is_bounded ? own : kInfinity);
  errors[row] = is_bounded ? error_of(q.residual, q.code) : 0;
  rough_errors[row] = is_bounded ? error_of(q.rough_residual, q.rough_code) : 0;
}

void ShortCodes::copy(Index row, const ShortCodes& from, Index from_row) noexcept {
  const Index to = offset_of(row), source = offset_of(from_row);
  for (Index at = 0; at < n_steps * kStepBytes; at += kStepBytes) {
    std::memcpy(high.get() + to + at, from.high.get() + source + at, 4);
    std::memcpy(low.get() + to + at, from.low.get() + source + at, 4);
  }
  scales[row] = from.scales[from_row], selves[row] = from.selves[from_row];
  errors[row] = from.errors[from_row], rough_errors[row] = from.rough_errors[from_row];
}

QueryCodes::QueryCodes(const Encoder& encoder, const CodeFrame& frame, const PairForm& exact)
    : n_steps_(ceil_div(encoder.width(), kStepFeatures)),
      unit_(frame.unit),
      totals_(ceil_div(exact.self.size(), kPanelQueries) * kPanelQueries),
      scales_(totals_.size()),
      norms_(totals_.size()),
      constants_(totals_.size()),
      slacks_(totals_.size(), kInfinity) {
  const Index width = encoder.width();
  codes_.resize(totals_.size() * n_steps_ * kStepFeatures);
  // Smaller for very many features, whose sums must fit 32 bits.
  const Index fitting = std::numeric_limits<std::int32_t>::max() / 128 / (width + 1);
  const auto largest_code = static_cast<int>(std::min<Index>(kLargestCode, fitting));
  RowVec w(width);
  std::vector<std::int8_t> bytes(width);
  for (Index i = 0; i < exact.self.size(); ++i) {
    const double constant = encoder.move_query(frame.origin, query_at(exact, i), w.data());
    const double shift = w.dot(frame.centre);
    const double magnitude = std::abs(constant) + std::abs(exact.self[i]) +
                             std::abs(encoder.bias()) + w.cwiseProduct(frame.centre).lpNorm<1>();
    w = (w - frame.left_centre).cwiseProduct(frame.steps) / frame.unit;
    const Quantised q = quantise(w.data(), width, largest_code, bytes.data());
    if (!std::isfinite(q.scale + magnitude)) continue;
    for (Index j = 0; j < width; ++j) {
      const Index step = j / kStepFeatures * kPanelQueries * kStepFeatures;
      codes_[offset_of(i) + step + j % kStepFeatures] = bytes[j];
      totals_[i] += bytes[j];
    }
    scales_[i] = static_cast<float>(q.scale);
    norms_[i] =
        static_cast<float>(std::max({w.norm(), q.scale * q.residual / kQueryLoss, kLeastNorm}));
    constants_[i] = constant + shift;
    slacks_[i] = rounding_in_double(width) * magnitude;
  }
}

Index QueryCodes::offset_of(Index query) const {
  const Index place = query % kPanelQueries;
  return ((query - place) * n_steps_ + place) * kStepFeatures;
}

CodedQueries QueryCodes::view(Index first, const float* bars) const {
  return {codes_.data() + offset_of(first), &totals_[first], &scales_[first], &norms_[first], bars};
}

float QueryCodes::bar_for(Index query, double cutoff) const {
  constexpr double kWithinFloat = 1e37;
  const double bar = std::min((cutoff - slacks_[query] - constants_[query]) / unit_, kWithinFloat);
  return static_cast<float>(bar > -kWithinFloat ? bar - kSelfRounding * std::abs(bar) : -kInfinity);
}

QueryCodes::Estimate QueryCodes::estimate(Index query, const ShortCodes& entries, Index row,
                                          std::int32_t sum) const {
  const double self = entries.selves[row], product = double{scales_[query]} * sum;
  if (self == kInfinity) return {0, kInfinity};
  return {constants_[query] + unit_ * (self + entries.scales[row] * product),
          slacks_[query] + unit_ * norms_[query] * entries.errors[row]};
}

}  // namespace pvcore
