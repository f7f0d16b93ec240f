#include "linalg/tridiagonal.hpp"

#include <atomic>
#include <cmath>

#include "base/dispatch.hpp"
#include "base/loops.hpp"

namespace pvcore {
namespace {

constexpr Index kLanes = 32;  // eigenvalues at once: enough to hide the latency of each recurrence
constexpr int kBisections = 54;  // from a width of 2 down to rounding error
// A Sturm sequence is rescaled after this many rows. With off-diagonal entries of at least
// kLeastEntry, which is far below rounding error, it cannot underflow in between.
constexpr Index kRescaleEvery = 8;
constexpr double kLeastEntry = 1e-18;
constexpr double kLeastPivot = 1e-30;  // stands in for zero
// An eigenvector has decayed for good at this size. Going on would reach subnormal numbers.
constexpr double kNegligible = 1e-60;
// Two vectors lean towards each other by about epsilon / gap. Down to this gap, one pass of
// Gram-Schmidt mends that.
constexpr double kLeastGap = 1e-10;
constexpr double kMaxResidual = 1e-13;  // of a vector that is accepted: a few hundred roundings
// With more close pairs than n^2 over this, divide and conquer is quicker than Gram-Schmidt.
constexpr Index kEntriesPerClosePair = 32;

// The number of eigenvalues above each shift x is that of the agreements in sign along the leading
// minors of T - x I:  p_i = (d_i - x) p_(i-1) - e_(i-1)^2 p_(i-2).
PVCORE_CLONES void count_agreements(const double* diagonal, const double* squares, Index n,
                                    const double* shifts, double* counts) {
  double last[kLanes], before[kLanes], balance[kLanes];
  for (Index lane = 0; lane < kLanes; ++lane) last[lane] = 1, before[lane] = balance[lane] = 0;
  for (Index first = 0; first < n; first += kRescaleEvery) {
    for (Index i = first; i < first + kRescaleEvery; i += 2) {
#pragma omp simd
      for (Index lane = 0; lane < kLanes; ++lane) {
        const double p = (diagonal[i] - shifts[lane]) * last[lane] - squares[i] * before[lane];
        const double q = (diagonal[i + 1] - shifts[lane]) * p - squares[i + 1] * last[lane];
        balance[lane] +=
            std::copysign(1.0, p) * (std::copysign(1.0, last[lane]) + std::copysign(1.0, q));
        before[lane] = p;
        last[lane] = q;
      }
    }
#pragma omp simd
    for (Index lane = 0; lane < kLanes; ++lane) {
      const double scale = 1 / (std::abs(last[lane]) + std::abs(before[lane]));
      last[lane] *= scale;
      before[lane] *= scale;
    }
  }
  for (Index lane = 0; lane < kLanes; ++lane) {
    counts[lane] = (static_cast<double>(n) + balance[lane]) / 2;
  }
}

PVCORE_INLINE double non_zero(double pivot) {
  return std::abs(pivot) < kLeastPivot ? kLeastPivot : pivot;
}

// Factorises T - x I from the top (multipliers `down`) and from the bottom (`up`). Joined at row i,
// the two leave the single pivot twist_i. Each array has kLanes values for each row.
PVCORE_CLONES void factorise(const double* diagonal, const double* off_diagonal, Index n,
                             const double* shifts, double* down, double* up, double* twist) {
  double carry[kLanes] = {};
  for (Index i = 0; i < n; ++i) {
#pragma omp simd
    for (Index lane = 0; lane < kLanes; ++lane) {
      const Index at = i * kLanes + lane;
      twist[at] = diagonal[i] - shifts[lane] - carry[lane];
      down[at] = off_diagonal[i] / non_zero(twist[at]);
      carry[lane] = down[at] * off_diagonal[i];
    }
  }
  for (Index lane = 0; lane < kLanes; ++lane) carry[lane] = 0;
  for (Index i = n - 2; i >= 0; --i) {
#pragma omp simd
    for (Index lane = 0; lane < kLanes; ++lane) {
      const Index at = i * kLanes + lane;
      up[at] = off_diagonal[i] / non_zero(diagonal[i + 1] - shifts[lane] - carry[lane]);
      carry[lane] = up[at] * off_diagonal[i];
      twist[at] -= carry[lane];
    }
  }
}

// Gram-Schmidt among vectors whose values are closer than `gap`, unless that is over `max_pairs`.
bool orthogonalise(Spectrum& spectrum, double gap, Index max_pairs) {
  const Vec& values = spectrum.values;
  std::vector<Index> first_close(values.size());
  Index n_pairs = 0;
  for (Index k = 1, j = 0; k < values.size(); ++k) {
    if (values[k - 1] - values[k] < kLeastGap) return false;
    while (values[j] - values[k] > gap) ++j;
    first_close[k] = j;
    n_pairs += k - j;
  }
  if (n_pairs > max_pairs) return false;
  const Index n = spectrum.vectors.cols();
  for (Index k = 0; k < values.size(); ++k) {
    double* vector = spectrum.vectors.row(k).data();
    for (Index j = first_close[k]; j < k; ++j) {
      const double* other = spectrum.vectors.row(j).data();
      add_scaled(-dot(other, vector, n), other, vector, n);
    }
    if (first_close[k] < k) spectrum.vectors.row(k).normalize();
  }
  return true;
}

}  // namespace

Tridiagonal::Tridiagonal(const Vec& diagonal, const Vec& off_diagonal) : n_(diagonal.size()) {
  Vec row_sums = diagonal.cwiseAbs();  // Gershgorin's bound
  row_sums.head(n_ - 1) += off_diagonal.cwiseAbs();
  row_sums.tail(n_ - 1) += off_diagonal.cwiseAbs();
  norm_ = row_sums.maxCoeff() > 0 ? row_sums.maxCoeff() : 1;

  // The rows that fill the last stretch have eigenvalues of -2, below all the others.
  const Index padded = ceil_div(n_, kRescaleEvery) * kRescaleEvery;
  diagonal_.setConstant(padded, -2);
  diagonal_.head(n_) = diagonal / norm_;
  off_diagonal_.setZero(n_);
  squares_.setConstant(padded, kLeastEntry * kLeastEntry);
  for (Index i = 0; i + 1 < n_; ++i) {
    const double entry = off_diagonal[i] / norm_;
    off_diagonal_[i] = std::abs(entry) < kLeastEntry ? kLeastEntry : entry;
    squares_[i + 1] = off_diagonal_[i] * off_diagonal_[i];
  }
}

Index Tridiagonal::count_above(double bound) const {
  double shifts[kLanes], counts[kLanes];
  std::fill_n(shifts, kLanes, std::clamp(bound / norm_, -1.5, 1.5));
  count_agreements(diagonal_.data(), squares_.data(), diagonal_.size(), shifts, counts);
  return static_cast<Index>(counts[0]);
}

// The kLanes values from that rank on.
void Tridiagonal::bisect(Index first_rank, double* values) const {
  std::fill_n(values, kLanes, 0.0);
  double counts[kLanes], step = 0.5;
  for (int round = 0; round < kBisections; ++round, step /= 2) {
    count_agreements(diagonal_.data(), squares_.data(), diagonal_.size(), values, counts);
    for (Index lane = 0; lane < kLanes; ++lane) {
      values[lane] += counts[lane] > static_cast<double>(first_rank + lane) ? step : -step;
    }
  }
}

double Tridiagonal::value(Index rank) const {
  double values[kLanes];
  bisect(rank, values);
  return norm_ * values[0];
}

// The z with z_r = 1 and (T - x I) z = twist_r e_r, for the r with the least twist.
bool Tridiagonal::find_vectors(const double* values, MatRef vectors) const {
  Mat down(n_, kLanes), up(n_, kLanes), twist(n_, kLanes);
  factorise(diagonal_.data(), off_diagonal_.data(), n_, values, down.data(), up.data(),
            twist.data());
  vectors.setZero();
  for (Index lane = 0; lane < vectors.rows(); ++lane) {
    Eigen::Index r = 0;
    const double residual = twist.col(lane).cwiseAbs().minCoeff(&r);
    auto z = vectors.row(lane);
    z[r] = 1;
    for (Index i = r; i > 0 && std::abs(z[i]) > kNegligible; --i) {
      z[i - 1] = -down(i - 1, lane) * z[i];
    }
    for (Index i = r; i + 1 < n_ && std::abs(z[i]) > kNegligible; ++i) {
      z[i + 1] = -up(i, lane) * z[i];
    }
    const double length = z.norm();
    if (!(std::isfinite(length) && residual <= kMaxResidual * length)) return false;
    z *= 1 / length;
  }
  return true;
}

std::optional<Spectrum> Tridiagonal::eigenpairs(Range ranks, double tolerance,
                                                const Execution& execution) const {
  Spectrum spectrum{Vec(ranks.count), Mat(ranks.count, n_)};
  std::atomic<bool> failed{false};
  parallel_for(ceil_div(ranks.count, kLanes), execution, [&](Index batch, int) {
    if (failed) return;
    const Index first = batch * kLanes, count = std::min(kLanes, ranks.count - first);
    double values[kLanes];
    bisect(ranks.first + first, values);
    std::copy_n(values, count, &spectrum.values[first]);
    if (!find_vectors(values, spectrum.vectors.middleRows(first, count))) failed = true;
  });
  const Index max_pairs = n_ * n_ / kEntriesPerClosePair;
  const double gap = std::numeric_limits<double>::epsilon() / tolerance;
  if (failed || !orthogonalise(spectrum, gap, max_pairs)) return {};
  spectrum.values *= norm_;
  return spectrum;
}

}  // namespace pvcore
