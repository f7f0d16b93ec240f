#include "base/loops.hpp"

#include <cmath>

#include "base/dispatch.hpp"
#include "base/vector_math.hpp"

namespace pvcore {
namespace {

// Independent partial sums, in a fixed order, hide the latency of addition.
template <class Summand>
PVCORE_INLINE double sum_of(Index n, const Summand& summand) {
  constexpr int kLanes = 16;
  double lanes[kLanes] = {};
  Index i = 0;
  for (; i + kLanes <= n; i += kLanes) {
#pragma omp simd
    for (int lane = 0; lane < kLanes; ++lane) lanes[lane] += summand(i + lane);
  }
  double total = 0;
  for (; i < n; ++i) total += summand(i);
  for (int lane = 0; lane < kLanes / 2; ++lane) total += lanes[lane] + lanes[lane + kLanes / 2];
  return total;
}

struct Product {
  const double *x, *y;
  PVCORE_INLINE double operator()(Index i) const { return x[i] * y[i]; }
};
struct SquaredDifference {
  const double *x, *y;
  PVCORE_INLINE double operator()(Index i) const { return (x[i] - y[i]) * (x[i] - y[i]); }
};
struct Chi2Summand {
  const double *x, *y;
  PVCORE_INLINE double operator()(Index i) const {
    return (x[i] - y[i]) * (x[i] - y[i]) / (x[i] + y[i] + 1e-300);  // 0 where both are 0
  }
};

template <class T>
PVCORE_INLINE void add_scaled_loop(T scale, const T* x, T* y, Index n) {
#pragma omp simd
  for (Index i = 0; i < n; ++i) y[i] += scale * x[i];
}

template <class T>
PVCORE_INLINE void subtract_loop(const T* x, const double* origin, double* out, Index n) {
#pragma omp simd
  for (Index i = 0; i < n; ++i) out[i] = x[i] - origin[i];
}

template <class T>
PVCORE_INLINE void add_difference_loop(double scale, const T* x, const double* origin, double* y,
                                       Index n) {
#pragma omp simd
  for (Index i = 0; i < n; ++i) y[i] += scale * (x[i] - origin[i]);
}

template <class T>
PVCORE_INLINE void add_offsets_loop(const T* x, const double* offsets, double shift, double ceiling,
                                    double* out, Index n) {
#pragma omp simd
  for (Index i = 0; i < n; ++i) {
    const double value = x[i] + (offsets[i] + shift);
    out[i] = value > ceiling ? ceiling : value;
  }
}

template <class T>
PVCORE_INLINE bool all_within_loop(const T* x, Index n, T limit) {
  int outside = 0;
  for (Index i = 0; i < n; ++i) outside |= !(x[i] <= limit) | !(x[i] >= -limit);
  return !outside;
}

}  // namespace

PVCORE_CLONES double dot(const double* x, const double* y, Index n) {
  return sum_of(n, Product{x, y});
}
PVCORE_CLONES double squared_distance(const double* x, const double* y, Index n) {
  return sum_of(n, SquaredDifference{x, y});
}
PVCORE_CLONES double chi2_distance(const double* x, const double* y, Index n) {
  return sum_of(n, Chi2Summand{x, y});
}

PVCORE_CLONES void add_scaled(double scale, const double* x, double* y, Index n) {
  add_scaled_loop(scale, x, y, n);
}
PVCORE_CLONES void add_scaled(float scale, const float* x, float* y, Index n) {
  add_scaled_loop(scale, x, y, n);
}

PVCORE_CLONES void subtract(const double* x, const double* origin, double* out, Index n) {
  subtract_loop(x, origin, out, n);
}
PVCORE_CLONES void subtract(const float* x, const double* origin, double* out, Index n) {
  subtract_loop(x, origin, out, n);
}

PVCORE_CLONES void add_scaled_difference(double scale, const double* x, const double* origin,
                                         double* y, Index n) {
  add_difference_loop(scale, x, origin, y, n);
}
PVCORE_CLONES void add_scaled_difference(double scale, const float* x, const double* origin,
                                         double* y, Index n) {
  add_difference_loop(scale, x, origin, y, n);
}

PVCORE_CLONES void add_offsets(const double* x, const double* offsets, double shift, double ceiling,
                               double* out, Index n) {
  add_offsets_loop(x, offsets, shift, ceiling, out, n);
}
PVCORE_CLONES void add_offsets(const float* x, const double* offsets, double shift, double ceiling,
                               double* out, Index n) {
  add_offsets_loop(x, offsets, shift, ceiling, out, n);
}

PVCORE_CLONES bool all_within(const double* x, Index n, double limit) {
  return all_within_loop(x, n, limit);
}
PVCORE_CLONES bool all_within(const float* x, Index n, float limit) {
  return all_within_loop(x, n, limit);
}

PVCORE_CLONES Index first_reaching(const float* x, const float* offsets, float bar, Index n) {
  constexpr int kBlock = 128;
  Index i = 0;
  for (; i + kBlock <= n; i += kBlock) {
    int reached = 0;
    for (int j = 0; j < kBlock; ++j) reached |= x[i + j] + offsets[i + j] < bar ? 0 : -1;
    if (reached) break;
  }
  while (i < n && x[i] + offsets[i] < bar) ++i;
  return i;
}

PVCORE_CLONES void exp_of_negated(double scale, double* x, Index n) {
#pragma omp simd
  for (Index i = 0; i < n; ++i) x[i] = exp_non_positive(x[i] > 0 ? -scale * x[i] : 0);
}

}  // namespace pvcore
