#include "solvers/smo_loops.hpp"

#include <limits>

#include "base/buffer.hpp"
#include "base/dispatch.hpp"

namespace pvcore {
namespace {

// A running maximum vectorises, but its position does not. So each lane keeps a maximum over a
// block, and only the best block is searched for the position.
constexpr Index kBlock = 256;

template <class T>
constexpr T kLowest = -std::numeric_limits<T>::infinity();

template <class T>
PVCORE_INLINE T larger(T a, T b) {
  return a > b ? a : b;
}

// A large kernel's rows come from memory, which takes longer than the arithmetic. Asking for them a
// few blocks ahead of the one at `first` saves a quarter of a step.
template <class T>
PVCORE_INLINE void read_ahead(const T* row, Index first, Index size) {
  constexpr Index kAhead = 3 * kBlock, kLine = 64 / sizeof(T);
  const Index end = first + kAhead + kBlock < size ? first + kAhead + kBlock : size;
  for (Index k = first > 0 ? first + kAhead : 0; k < end; k += kLine) prefetch_line(row + k);
}

template <class T>
PVCORE_INLINE Index select_i_loop(const SmoArrays<T>& a, T step, const T* row_i, const T* row_j) {
  T* gradient = a.gradient;
  const T* mask = a.up_mask;
  T best = kLowest<T>;
  Index at = -1;
  for (Index first = 0; first < a.size; first += kBlock) {
    const Index end = first + kBlock < a.size ? first + kBlock : a.size;
    read_ahead(row_j, first, a.size);
    T top = kLowest<T>;
#pragma omp simd reduction(max : top)
    for (Index k = first; k < end; ++k) {
      gradient[k] -= step * (row_i[k] - row_j[k]);
      top = larger(gradient[k] + mask[k], top);
    }
    if (top > best) best = top, at = first;
  }
  while (at >= 0 && gradient[at] + mask[at] != best) ++at;
  return at;
}

template <class T>
PVCORE_INLINE Partner select_j_loop(const SmoArrays<T>& a, Index i, const T* row_i, T tau) {
  const T *gradient = a.gradient, *mask = a.low_mask, *diagonal = a.diagonal;
  const T gradient_i = gradient[i], diagonal_i = diagonal[i];
  T gains[2][kBlock], best = 0, violation = 0;
  Index best_first = -1;
  int spare = 0;
  for (Index first = 0; first < a.size; first += kBlock) {
    const Index end = first + kBlock < a.size ? first + kBlock : a.size;
    read_ahead(row_i, first, a.size);
    T top = 0;
    T* gain = gains[spare];
#pragma omp simd reduction(max : top, violation)
    for (Index k = first; k < end; ++k) {
      const T difference = larger(gradient_i - (gradient[k] + mask[k]), T{0});
      const T curvature = larger(diagonal_i + diagonal[k] - 2 * row_i[k], tau);
      gain[k - first] = difference * difference / curvature;
      top = larger(gain[k - first], top);
      violation = larger(difference, violation);
    }
    if (top > best) best = top, best_first = first, spare = 1 - spare;
  }
  if (best_first < 0) return {-1, violation};
  Index offset = 0;
  while (gains[1 - spare][offset] != best) ++offset;
  return {best_first + offset, violation};
}

}  // namespace

PVCORE_CLONES Index update_and_select_i(const SmoArrays<float>& a, float step, const float* row_i,
                                        const float* row_j) {
  return select_i_loop(a, step, row_i, row_j);
}
PVCORE_CLONES Index update_and_select_i(const SmoArrays<double>& a, double step,
                                        const double* row_i, const double* row_j) {
  return select_i_loop(a, step, row_i, row_j);
}

PVCORE_CLONES Partner select_j(const SmoArrays<float>& a, Index i, const float* row_i, float tau) {
  return select_j_loop(a, i, row_i, tau);
}
PVCORE_CLONES Partner select_j(const SmoArrays<double>& a, Index i, const double* row_i,
                               double tau) {
  return select_j_loop(a, i, row_i, tau);
}

}  // namespace pvcore
