// The pair kernel in O(1) an entry, from the Gram matrix G of the samples.
#pragma once

#include <cstdint>
#include <vector>

#include "pvcore/matrix.hpp"

namespace pvcore {

/// The kernel of s.s and t.t
template <class T>
constexpr T pair_kernel(T ss, T tt) {
  return (ss * ss + tt * tt) * T{0.125} + ss;
}

/// The columns of a kernel row, laid out for vector gathers.
struct PairColumns {
  std::vector<std::int32_t> first, second;

  void push_back(IndexPair pair) {
    first.push_back(static_cast<std::int32_t>(pair.first));
    second.push_back(static_cast<std::int32_t>(pair.second));
  }
};

/// The row of pair (p, q), given rows p and q of G. With u = G[p] + G[q] and v = G[p] - G[q], pair
/// (a, b) has s.s = u[a] + u[b] and t.t = v[a] - v[b].
void indexed_row(const float* gram_p, const float* gram_q, const PairColumns& columns, float* out);
void indexed_row(const double* gram_p, const double* gram_q, const PairColumns& columns,
                 double* out);

/// out = pair_kernel(ss, tt)
void combine_products(const float* ss, const float* tt, float* out, Index n);
void combine_products(const double* ss, const double* tt, double* out, Index n);

}  // namespace pvcore
