// Matrix products without a BLAS, on AVX2 or AVX-512 as the processor allows. Eigen's use only the
// instructions that it was compiled for, which on x86-64 are a quarter as wide.
//
// The method is Goto and van de Geijn's (ACM TOMS 2008). B is copied into panels that stay in the
// second cache, a few rows of A stay in the first, and a tile of the result stays in registers.
#pragma once

#include <algorithm>
#include <cstring>
#include <memory>

#include "base/dispatch.hpp"
#include "base/parallel.hpp"

// On Windows, GCC does not align the stack for these vectors, and Clang may lack the run-time test.
#if defined(__GNUC__) && defined(__x86_64__) && !defined(_WIN32)
#define PVCORE_PACKED_PRODUCTS
#include <emmintrin.h>
#endif

namespace pvcore {

/// Entry (i, j) is at data[i * row_step + j * col_step]. One of the steps is 1.
template <class T>
struct Strided {
  const T* data;
  Index row_step, col_step;

  Strided from(Index i, Index j) const {
    return {data + i * row_step + j * col_step, row_step, col_step};
  }
};

/// out += alpha * A B, with A of rows x depth and B of depth x cols.
template <class T>
struct ProductTask {
  Strided<T> a, b;
  T* out;
  Index rows, cols, depth, out_step;
  T alpha;
  bool upper;      ///< Only the upper triangle is needed.
  bool overwrite;  ///< `out` counts as zero.
};

#ifdef PVCORE_PACKED_PRODUCTS
namespace packed {

constexpr Index kDepth = 256;           // of a pass: repays loading and storing the result
constexpr Index kPanelBytes = 1 << 18;  // half of the smallest second cache in use
constexpr Index kRows = 6;              // of a tile: with its vectors, they fill the registers

// Transposes a square with 16 bytes to a side.
PVCORE_INLINE void transpose(const float* in, Index in_step, float* out, Index out_step) {
  __m128 rows[4];
  for (Index i = 0; i < 4; ++i) rows[i] = _mm_loadu_ps(in + i * in_step);
  _MM_TRANSPOSE4_PS(rows[0], rows[1], rows[2], rows[3]);
  for (Index i = 0; i < 4; ++i) _mm_storeu_ps(out + i * out_step, rows[i]);
}
PVCORE_INLINE void transpose(const double* in, Index in_step, double* out, Index out_step) {
  const __m128d top = _mm_loadu_pd(in), bottom = _mm_loadu_pd(in + in_step);
  _mm_storeu_pd(out, _mm_unpacklo_pd(top, bottom));
  _mm_storeu_pd(out + out_step, _mm_unpackhi_pd(top, bottom));
}

// Copies `cols` columns into rows of kWidth entries, padded with zeros.
template <Index kWidth, class T>
PVCORE_INLINE void pack(Strided<T> b, Index depth, Index cols, T* panel) {
  constexpr Index kSide = 16 / sizeof(T);
  Index k = 0;
  if (cols < kWidth) std::fill_n(panel, depth * kWidth, T{0});
  if (b.col_step == 1 && cols == kWidth) {
    for (; k < depth; ++k) std::memcpy(panel + k * kWidth, b.from(k, 0).data, sizeof(T) * kWidth);
  } else if (b.row_step == 1 && cols % kSide == 0) {
    k = depth / kSide * kSide;
    for (Index j = 0; j < cols; j += kSide) {
      for (Index i = 0; i < k; i += kSide) {
        transpose(b.from(i, j).data, b.col_step, panel + i * kWidth + j, kWidth);
      }
    }
  }
  for (; k < depth; ++k) {
    for (Index j = 0; j < cols; ++j) panel[k * kWidth + j] = *b.from(k, j).data;
  }
}

// One tile, of kRows by kVectors vectors of kBytes. `p.b` is a panel, and `p.a` has kRows rows.
template <Index kBytes, Index kVectors, class T>
PVCORE_INLINE void multiply_tile(const ProductTask<T>& p) {
  typedef T Vector __attribute__((vector_size(kBytes), aligned(sizeof(T)), may_alias));
  constexpr Index kLanes = kBytes / sizeof(T);
  Vector sums[kRows][kVectors] = {};
  for (Index k = 0; k < p.depth; ++k) {
    const Vector* b = reinterpret_cast<const Vector*>(p.b.from(k, 0).data);
#pragma GCC unroll 8
    for (Index i = 0; i < kRows; ++i) {
      const T a = *p.a.from(i, k).data;
#pragma GCC unroll 8
      for (Index v = 0; v < kVectors; ++v) sums[i][v] += a * b[v];
    }
  }
  // A tile at an edge goes through a whole one, so that the sums never leave their registers.
  const bool whole = p.rows == kRows && p.cols == kVectors * kLanes;
  T edge[kRows][kVectors * kLanes];
#pragma GCC unroll 8
  for (Index i = 0; i < kRows; ++i) {
    Vector* out = reinterpret_cast<Vector*>(whole ? p.out + i * p.out_step : edge[i]);
#pragma GCC unroll 8
    for (Index v = 0; v < kVectors; ++v) {
      out[v] = (whole && !p.overwrite ? out[v] : Vector{}) + p.alpha * sums[i][v];
    }
  }
  for (Index i = 0; !whole && i < p.rows; ++i) {
    T* out = p.out + i * p.out_step;
    for (Index j = 0; j < p.cols; ++j) out[j] = (p.overwrite ? 0 : out[j]) + edge[i][j];
  }
}

template <Index kBytes, Index kVectors, class T>
PVCORE_INLINE void multiply(const ProductTask<T>& p) {
  constexpr Index kWidth = kVectors * kBytes / sizeof(T);
  struct alignas(64) PanelRow {
    T values[kWidth];
  };
  const Blocks passes(p.depth, kDepth);
  const Index n_panels = std::min<Index>(ceil_div(p.cols, kWidth),
                                         kPanelBytes / (passes.max_size() * sizeof(PanelRow)));
  const std::unique_ptr<PanelRow[]> storage(new PanelRow[n_panels * passes.max_size()]);
  T* const panels = reinterpret_cast<T*>(storage.get());
  T strip[kDepth * kRows];
  ProductTask<T> tile = p;
  for (Index left = 0; left < p.cols; left += n_panels * kWidth) {
    const Index right = std::min(p.cols, left + n_panels * kWidth);
    for (Index pass = 0; pass < passes.count(); ++pass) {
      const auto [k, depth] = passes[pass];
      tile.depth = depth;
      tile.overwrite = p.overwrite && pass == 0;
      for (Index j = left; j < right; j += kWidth) {
        pack<kWidth>(p.b.from(k, j), depth, std::min(kWidth, right - j),
                     panels + (j - left) * depth);
      }
      for (Index i = 0; i < (p.upper ? right : p.rows); i += kRows) {
        tile.rows = std::min(kRows, p.rows - i);
        tile.a = p.a.from(i, k);
        if (tile.a.col_step != 1 || tile.rows < kRows) {
          pack<kRows, T>({tile.a.data, p.a.col_step, p.a.row_step}, depth, tile.rows, strip);
          tile.a = {strip, 1, kRows};
        }
        for (Index j = p.upper ? std::max(left, i / kWidth * kWidth) : left; j < right;
             j += kWidth) {
          tile.cols = std::min(kWidth, right - j);
          tile.b = {panels + (j - left) * depth, kWidth, 1};
          tile.out = p.out + i * p.out_step + j;
          tile.cols > kWidth / 2 ? multiply_tile<kBytes, kVectors>(tile)
                                 : multiply_tile<kBytes, kVectors / 2>(tile);
        }
      }
    }
  }
}

template <class T>
__attribute__((target("avx512f,fma"))) void multiply_avx512(const ProductTask<T>& product) {
  multiply<64, 4>(product);
}
template <class T>
__attribute__((target("avx2,fma"))) void multiply_avx2(const ProductTask<T>& product) {
  multiply<32, 2>(product);
}

}  // namespace packed
#endif

/// Null where Eigen's products are as good. No size may be zero.
template <class T>
auto packed_product() -> void (*)(const ProductTask<T>&) {
#ifdef PVCORE_PACKED_PRODUCTS
  if (__builtin_cpu_supports("avx512f")) return packed::multiply_avx512<T>;
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    return packed::multiply_avx2<T>;
  }
#endif
  return nullptr;
}

}  // namespace pvcore
