#include "solvers/pair_loss.hpp"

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

// Those of vector_math.hpp in single precision, with twice the lanes and half the terms.
using pvcore::exp_non_positive, pvcore::log1p_from_ratio;

PVCORE_INLINE float exp_non_positive(float x) {
  constexpr float kRound = 12582912;  // adding 1.5 * 2^23 leaves k in the low bits
  constexpr float kLeast = -80;       // keeps clear of subnormal numbers
  const float clipped = x < kLeast ? kLeast : x;
  const float shifted = clipped * 1.44269504f + kRound, k = shifted - kRound;
  const float r = (clipped - k * 0.693359375f) + k * 2.12194440e-4f, r2 = r * r;
  std::uint32_t bits;
  std::memcpy(&bits, &shifted, sizeof bits);
  bits = (bits + 127) << 23;
  float power;
  std::memcpy(&power, &bits, sizeof power);
  const float high = (1.f / 24 + r * (1.f / 120)) + r2 * (1.f / 720 + r * (1.f / 5040));
  return power * ((1 + r) + r2 * ((0.5f + r * (1.f / 6)) + r2 * high));
}

PVCORE_INLINE float log1p_from_ratio(float z) {
  constexpr float kLeast = 1e-5f;  // a smaller square no longer counts, and its powers underflow
  const float bounded = z < kLeast ? kLeast : z, s = bounded * bounded, s2 = s * s;
  const float tail = (1.f / 9 + s * (1.f / 11)) + s2 * (1.f / 13);
  return 2 * z * ((1 + s * (1.f / 3)) + s2 * ((1.f / 5 + s * (1.f / 7)) + s2 * tail));
}

// With e = exp(-|u|), the loss is ln(1 + e) - min(u, 0). As one loop, each pair is so long a chain
// of dependent steps that the processor waits. Short loops over a chunk take half the time.
template <class T>
PVCORE_INLINE double log_loss_loop(double same, double different, double* values,
                                   const double* labels, Index size) {
  constexpr Index kChunk = 512;
  constexpr double kMostMargin = 1000;  // e is negligible long before, and a float holds it
  T e[kChunk], logs[kChunk], shares[kChunk];
  double total = 0;
  for (Index n = 0; size > 0; size -= n, values += n, labels += n) {
    n = size < kChunk ? size : kChunk;
#pragma omp simd
    for (Index k = 0; k < n; ++k) {
      const double margin = std::abs(values[k]);
      e[k] = static_cast<T>(margin > kMostMargin ? -kMostMargin : -margin);
    }
#pragma omp simd
    for (Index k = 0; k < n; ++k) e[k] = exp_non_positive(e[k]);
#pragma omp simd
    for (Index k = 0; k < n; ++k) {
      // One division serves both e / (2 + e) and 1 / (1 + e).
      const T inverse = 1 / ((1 + e[k]) * (2 + e[k]));
      logs[k] = e[k] * (1 + e[k]) * inverse;
      shares[k] = (2 + e[k]) * inverse;
    }
#pragma omp simd
    for (Index k = 0; k < n; ++k) logs[k] = log1p_from_ratio(logs[k]);
#pragma omp simd reduction(+ : total)
    for (Index k = 0; k < n; ++k) {
      const double weight = labels[k] > 0 ? same : different, u = labels[k] * values[k];
      total += weight * (logs[k] - (u < 0 ? u : 0));
      values[k] = -weight * labels[k] * (u < 0 ? 1.0 : e[k]) * shares[k];
    }
  }
  return total;
}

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
  if (kind == Loss::kLog) {
    return single ? log_loss_loop<float>(same, different, values, labels, n)
                  : log_loss_loop<double>(same, different, values, labels, n);
  }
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
