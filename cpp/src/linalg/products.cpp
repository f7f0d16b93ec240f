#include "linalg/products.hpp"

#include <cmath>

#include "base/loops.hpp"
#include "linalg/parallel_assign.hpp"

namespace pvcore {
namespace {

// Fewer multiplications than this are not worth waking a thread for.
constexpr double kSmallWork = 1 << 20;

// Rows of a tall operand that are rounded to single precision at a time, while they are in cache.
constexpr Index kChunk = 512;

// A symmetric product takes it in strips of this width.
constexpr Index kStripWidth = 128;

// A sum over rows is cut into at most this many parts, each with a result of its own to add up.
constexpr Index kMaxParts = 64;

// Tiles' edges. Below the least, BLAS spends too much of its time packing operands. Small ones
// waste less on a symmetric product's diagonal, and keep polls frequent in a deep one.
constexpr Index kLeastEdge = 96, kSmallEdge = 256, kLargeEdge = 512;
constexpr Index kLargeSymmetricSide = 2048, kDeep = 16384;
// Tiles along a side: enough for a few cores while tiles are small, and then for many.
constexpr double kFewTiles = 4, kManyTiles = 12;
constexpr Index kSimdPanel = 16;
constexpr Index kLeastRowsPerTask = 64;  // repay packing the matrix that they are multiplied by

bool is_tall(const MatView& a) { return a.rows() >= std::max<Index>(4 * kChunk, 4 * a.cols()); }

// A'B of tall operands: the rows are shared out, and the parts summed in order.
template <class T>
Mat sum_over_rows(const MatView& a, const MatView& b, bool symmetric, const Execution& execution) {
  const Index part_size = std::max<Index>({a.rows() / kMaxParts, 2 * a.cols(), 2 * kChunk});
  const Blocks parts(a.rows(), ceil_div(a.rows(), 2 * ceil_div(a.rows(), 2 * part_size)));
  const Blocks strips(a.cols(), symmetric ? kStripWidth : a.cols());  // each starts at the diagonal
  std::vector<Dense<T>> sums(parts.count());
  parallel_for(parts.count(), execution, [&](Index p, int worker) {
    sums[p].setZero(a.cols(), b.cols());
    const Blocks chunks(parts[p].count, kChunk);
    for (Index c = 0; c < chunks.count(); ++c) {
      if (worker == 0) poll(execution);
      const Index first = parts[p].first + chunks[c].first, count = chunks[c].count;
      const DenseView<T> left = a.middleRows(first, count).template cast<T>(),
                         right = b.middleRows(first, count).template cast<T>();
      for (Index s = 0; s < strips.count(); ++s) {
        const auto [top, height] = strips[s];
        gemm<T>(Layout::kAtB, left.middleCols(top, height), right.rightCols(b.cols() - top),
                sums[p].block(top, top, height, b.cols() - top), 1, 1);
      }
    }
  });
  Mat out = Mat::Zero(a.cols(), b.cols());
  for (const Dense<T>& sum : sums) out += sum.template cast<double>();
  if (symmetric) mirror<double>({{0, out.rows()}, {0, out.cols()}}, out);
  return out;
}

template <class T>
Vec forms_in(const MatView& samples, const MatView& symmetric, const Execution& execution) {
  const auto make = [&](Index i, T* out) {
    std::copy_n(samples.row(i).data(), samples.cols(), out);
  };
  return quadratic_forms<T>(samples.rows(), make, symmetric, execution);
}

Tiling tiles_of_product(Index rows, Index cols, Index depth, bool symmetric) {
  const Index max_edge = symmetric && rows < kLargeSymmetricSide ? kSmallEdge : kLargeEdge;
  return Tiling::shared_out(rows, cols, depth, symmetric, max_edge);
}

template <class T>
void multiply_tile(Layout layout, const DenseView<T>& a, const DenseView<T>& b, bool symmetric,
                   const Tiling::Tile& tile, DenseRef<T> out, T alpha, T beta) {
  const auto [rows, cols] = tile;
  const Index depth = layout == Layout::kAtB ? a.rows() : a.cols();
  const auto left = layout == Layout::kAtB ? a.block(0, rows.first, depth, rows.count)
                                           : a.block(rows.first, 0, rows.count, depth);
  const auto right = layout == Layout::kABt ? b.block(cols.first, 0, cols.count, depth)
                                            : b.block(0, cols.first, depth, cols.count);
  auto target = out.block(rows.first, cols.first, rows.count, cols.count);
  if (symmetric && layout != Layout::kAB && left.data() == right.data()) {
    syrk<T>(layout, left, target, alpha, beta);
  } else {
    gemm<T>(layout, left, right, target, alpha, beta);
  }
}

Mat product(Layout layout, const MatView& a, const MatView& b, bool symmetric,
            const Execution& execution, Precision precision) {
  const Index rows = layout == Layout::kAtB ? a.cols() : a.rows();
  const Index cols = layout == Layout::kABt ? b.rows() : b.cols();
  const bool single = precision == Precision::kSingle;
  if (layout == Layout::kAtB && is_tall(a) && (single || rows <= kSmallEdge)) {
    return single ? sum_over_rows<float>(a, b, symmetric, execution)
                  : sum_over_rows<double>(a, b, symmetric, execution);
  }
  if (single) {
    const Dense<float> a32 = parallel_cast<float>(a, execution),
                       b32 = parallel_cast<float>(b, execution);
    Dense<float> out(rows, cols);
    multiply_into<float>(layout, a32, b32, symmetric, out, execution);
    return parallel_cast<double>(out, execution);
  }
  Mat out(rows, cols);
  multiply_into<double>(layout, a, b, symmetric, out, execution);
  return out;
}

}  // namespace

Tiling::Tiling(Index rows, Index cols, Index edge, bool upper)
    : rows_(rows, edge), cols_(cols, edge), upper_(upper) {}

Tiling Tiling::shared_out(Index rows, Index cols, Index depth, bool upper, Index max_edge) {
  const double area = static_cast<double>(rows) * static_cast<double>(cols);
  if (area * static_cast<double>(depth) < kSmallWork) return {rows, cols, max_edge, upper};
  if (depth > kDeep) max_edge = std::min(max_edge, kSmallEdge);
  const double side = std::sqrt(area);
  const double wanted = std::max(std::min<double>(side / kFewTiles, kSmallEdge), side / kManyTiles);
  const Index edge = ceil_div(static_cast<Index>(wanted) + 1, kSimdPanel) * kSimdPanel;
  return {rows, cols, std::min(std::max(edge, kLeastEdge), max_edge), upper};
}

Index Tiling::count() const {
  return upper_ ? rows_.count() * (rows_.count() + 1) / 2 : rows_.count() * cols_.count();
}

Tiling::Tile Tiling::operator[](Index tile) const {
  if (!upper_) return {rows_[tile / cols_.count()], cols_[tile % cols_.count()]};
  // Row by row, so that threads at work together touch different pages of the mirror image.
  const Index from_end = count() - 1 - tile, last = rows_.count() - 1;
  const auto row = static_cast<Index>((std::sqrt(8.0 * from_end + 1) - 1) / 2);
  return {rows_[last - row], cols_[last - (from_end - row * (row + 1) / 2)]};
}

template <class T>
void mirror(const Tiling::Tile& tile, DenseRef<T> matrix) {
  constexpr Index kStrip = 16;  // reads whole cache lines of the source
  for (Index first = tile.cols.first; first < tile.cols.end(); first += kStrip) {
    const Index end = std::min(first + kStrip, tile.cols.end());
    for (Index i = tile.rows.first; i < std::min(tile.rows.end(), end); ++i) {
      for (Index j = std::max(first, i + 1); j < end; ++j) matrix(j, i) = matrix(i, j);
    }
  }
}

template <class T>
void multiply_into(Layout layout, const DenseView<T>& a, const DenseView<T>& b, bool symmetric,
                   DenseRef<T> out, const Execution& execution) {
  const Index depth = layout == Layout::kAtB ? a.rows() : a.cols();
  const Tiling tiles = tiles_of_product(out.rows(), out.cols(), depth, symmetric);
  parallel_for(tiles.count(), execution, [&](Index t, int) {
    multiply_tile<T>(layout, a, b, symmetric, tiles[t], out, 1, 0);
    if (symmetric) mirror<T>(tiles[t], out);
  });
}

void add_gram(const MatView& a, double scale, MatRef upper, const Execution& execution) {
  const Tiling tiles = tiles_of_product(a.cols(), a.cols(), a.rows(), true);
  parallel_for(tiles.count(), execution, [&](Index t, int) {
    multiply_tile<double>(Layout::kAtB, a, a, true, tiles[t], upper, scale, 1);
  });
}

template void mirror(const Tiling::Tile&, DenseRef<float>);
template void mirror(const Tiling::Tile&, MatRef);
template void multiply_into(Layout, const DenseView<float>&, const DenseView<float>&, bool,
                            DenseRef<float>, const Execution&);
template void multiply_into(Layout, const MatView&, const MatView&, bool, MatRef, const Execution&);

Mat multiply(Layout layout, const MatView& a, const MatView& b, const Execution& execution,
             Precision precision) {
  return product(layout, a, b, false, execution, precision);
}

Mat multiply_symmetric(Layout layout, const MatView& a, const MatView& b,
                       const Execution& execution, Precision precision) {
  return product(layout, a, b, true, execution, precision);
}

Mat in_basis(const MatView& basis, const MatView& symmetric, const Execution& execution) {
  return multiply_symmetric(Layout::kABt, multiply(Layout::kAB, basis, symmetric, execution), basis,
                            execution);
}

void map_rows(const MatView& samples, const MatView& matrix, MatRef out, const Execution& execution,
              Precision precision) {
  if (precision == Precision::kDouble) {
    return multiply_into<double>(Layout::kAB, samples, matrix, false, out, execution);
  }
  const Dense<float> rounded = parallel_cast<float>(matrix, execution);
  const Index share = std::clamp<Index>(ceil_div(samples.rows(), 4), kLeastRowsPerTask, kChunk);
  parallel_blocks(samples.rows(), share, execution, [&](Range rows, int) {
    Dense<float> mapped(rows.count, matrix.cols());
    gemm<float>(Layout::kAB, samples.middleRows(rows.first, rows.count).cast<float>(), rounded,
                mapped);
    out.middleRows(rows.first, rows.count) = mapped.cast<double>();
  });
}

Vec row_dots(const MatView& a, const MatView& b, const Execution& execution) {
  Vec out(a.rows());
  parallel_each(a.rows(), items_per_task(a.cols()), execution,
                [&](Index i) { out[i] = dot(a.row(i).data(), b.row(i).data(), a.cols()); });
  return out;
}

template <class T>
Vec quadratic_forms(Index count, const std::function<void(Index, T*)>& make,
                    const MatView& symmetric, const Execution& execution) {
  constexpr Index kChunk = 192;      // vectors: they repay packing M, and stay in cache
  constexpr Index kStripWidth = 64;  // each strip of columns starts at the diagonal
  const Index d = symmetric.cols();
  const bool diagonal = symmetric.isDiagonal(0);  // a solver's usual start, which needs no product
  Dense<T> lower = symmetric.cast<T>().template triangularView<Eigen::StrictlyLower>();
  lower *= 2;
  lower.diagonal() = symmetric.diagonal().cast<T>();
  const Dense<T> scales = lower.diagonal().transpose();
  const Blocks strips(d, kStripWidth);
  std::vector<Dense<T>> scratch(thread_count(execution));
  Vec out(count);
  parallel_blocks(count, kChunk, execution, [&](Range rows, int worker) {
    scratch[worker].resize(2 * std::min(count, kChunk), d);
    auto x = scratch[worker].topRows(rows.count), mapped = scratch[worker].bottomRows(rows.count);
    for (Index i = 0; i < rows.count; ++i) make(rows.first + i, x.row(i).data());
    for (Index s = 0; !diagonal && s < strips.count(); ++s) {
      const auto [first, width] = strips[s];
      gemm<T>(Layout::kAB, x.rightCols(d - first), lower.block(first, first, d - first, width),
              mapped.middleCols(first, width));
    }
    for (Index i = 0; i < rows.count; ++i) {
      if (diagonal) mapped.row(i) = x.row(i).cwiseProduct(scales.row(0));
      out[rows.first + i] = mapped.row(i).dot(x.row(i));
    }
  });
  return out;
}

template Vec quadratic_forms(Index, const std::function<void(Index, double*)>&, const MatView&,
                             const Execution&);

Vec row_forms(const MatView& samples, const MatView& symmetric, const Execution& execution,
              Precision precision) {
  return precision == Precision::kSingle ? forms_in<float>(samples, symmetric, execution)
                                         : forms_in<double>(samples, symmetric, execution);
}

}  // namespace pvcore
