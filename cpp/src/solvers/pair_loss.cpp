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

PVCORE_CLONES double weighted_loss(Loss kind, double width, double same, double different,
                                   double* values, const double* labels, Index n) {
  if (kind == Loss::kLog) return loss_loop(LogLoss{}, same, different, values, labels, n);
  if (kind == Loss::kSquared) return loss_loop(SquaredLoss{}, same, different, values, labels, n);
  return loss_loop(SmoothHinge{width, 1 / width}, same, different, values, labels, n);
}

}  // namespace

double PairLoss::operator()(const Run& run) const {
  return weighted_loss(kind, kind == Loss::kHinge ? kHingeWidth : width, same_weight,
                       different_weight, run.values, run.labels, run.size);
}

Precision suitable_precision(const PairSet& pairs, Index n_features, double sigma) {
  const auto d = static_cast<double>(n_features), m = static_cast<double>(length(pairs.rows()));
  const double work = d * (static_cast<double>(pairs.size()) + d * (m + d));
  const bool in_range = sigma > kMinSigmaForSingle && sigma < kMaxSigmaForSingle;
  return work > kMinWorkForSingle && in_range ? Precision::kSingle : Precision::kDouble;
}

}  // namespace pvcore
