#include "solvers/pair_loss.hpp"

#include "base/checks.hpp"
#include "base/vector_math.hpp"

namespace pvcore {
namespace {

constexpr double kHingeWidth = 1e-100;  // the hinge is a smooth hinge of almost no width

// Fewer multiplications a step take a few milliseconds in either precision.
constexpr double kMinWorkForSingle = 1e7;
// Within these mean squared distances, products of four features stay far from float's limits.
constexpr double kMinSigmaForSingle = 1e-6, kMaxSigmaForSingle = 1e6;

struct Point {
  double loss, derivative;
};

struct LogLoss {
  // With e = exp(-|u|), one division serves both 1 / (1 + e) and e / (2 + e).
  PVCORE_INLINE Point operator()(double u) const {
    const double e = exp_non_positive(u < 0 ? u : -u);
    const double inverse = 1 / ((1 + e) * (2 + e));
    return {log1p_from_ratio(e * (1 + e) * inverse) - (u < 0 ? u : 0),
            -(u < 0 ? 1 : e) * (2 + e) * inverse};
  }
};

// The same to single precision, with twice the lanes and half the terms of each series.
struct SingleLogLoss {
  PVCORE_INLINE Point operator()(double u) const {
    constexpr float kRound = 12582912;    // adding 1.5 * 2^23 leaves k in the low bits
    constexpr double kLeast = -80;        // of an exponent, to keep clear of subnormal numbers
    constexpr float kLeastRatio = 1e-5f;  // likewise of z, whose square no longer counts there
    const double exponent = -std::abs(u);
    const auto x = static_cast<float>(exponent < kLeast ? kLeast : exponent);
    // e = 2^k e^r
    const float shifted = x * 1.44269504f + kRound, k = shifted - kRound;
    const float r = (x - k * 0.693359375f) + k * 2.12194440e-4f, r2 = r * r;
    std::uint32_t bits;
    std::memcpy(&bits, &shifted, sizeof bits);
    bits = (bits + 127) << 23;
    float power;
    std::memcpy(&power, &bits, sizeof power);
    const float high = (1.f / 24 + r * (1.f / 120)) + r2 * (1.f / 720 + r * (1.f / 5040));
    const float e = power * ((1 + r) + r2 * ((0.5f + r * (1.f / 6)) + r2 * high));
    // ln(1 + e) = 2 atanh(z)
    const float inverse = 1 / ((1 + e) * (2 + e)), z = e * (1 + e) * inverse;
    const float bounded = z < kLeastRatio ? kLeastRatio : z, s = bounded * bounded, s2 = s * s;
    const float tail = (1.f / 9 + s * (1.f / 11)) + s2 * (1.f / 13);
    const float series = (1 + s * (1.f / 3)) + s2 * ((1.f / 5 + s * (1.f / 7)) + s2 * tail);
    return {2 * z * series - (u < 0 ? u : 0), -(u < 0 ? 1.0 : e) * ((2 + e) * inverse)};
  }
};

struct SmoothHinge {
  double width, inverse_width;
  PVCORE_INLINE Point operator()(double u) const {
    const double shortfall = u < 1 ? 1 - u : 0;
    const double share = shortfall < width ? shortfall * inverse_width : 1;
    return {share * (shortfall - width * share / 2), -share};
  }
};

struct SquaredLoss {
  PVCORE_INLINE Point operator()(double u) const { return {(1 - u) * (1 - u), 2 * (u - 1)}; }
};

template <class Function>
PVCORE_INLINE double loss_loop(Function function, double same, double different, double* values,
                               const double* labels, Index n) {
  double total = 0;
#pragma omp simd reduction(+ : total)
  for (Index k = 0; k < n; ++k) {
    const double weight = labels[k] > 0 ? same : different;
    const auto [loss, derivative] = function(labels[k] * values[k]);
    total += weight * loss;
    values[k] = weight * labels[k] * derivative;
  }
  return total;
}

PVCORE_CLONES double weighted_loss(Loss kind, bool single, double width, double same,
                                   double different, double* values, const double* labels,
                                   Index n) {
  if (kind == Loss::kLog && single)
    return loss_loop(SingleLogLoss{}, same, different, values, labels, n);
  if (kind == Loss::kLog) return loss_loop(LogLoss{}, same, different, values, labels, n);
  if (kind == Loss::kSquared) return loss_loop(SquaredLoss{}, same, different, values, labels, n);
  return loss_loop(SmoothHinge{width, 1 / width}, same, different, values, labels, n);
}

}  // namespace

double PairLoss::operator()(const Run& run) const {
  return weighted_loss(kind, precision == Precision::kSingle,
                       kind == Loss::kHinge ? kHingeWidth : width, same_weight, different_weight,
                       run.values, run.labels, run.size);
}

Precision suitable_precision(const PairSet& pairs, Index n_features, double sigma) {
  const auto d = static_cast<double>(n_features), m = static_cast<double>(length(pairs.rows()));
  const double work = d * (static_cast<double>(pairs.size()) + d * (m + d));
  const bool in_range = sigma > kMinSigmaForSingle && sigma < kMaxSigmaForSingle;
  return work > kMinWorkForSingle && in_range ? Precision::kSingle : Precision::kDouble;
}

}  // namespace pvcore
