#include "base/buffer.hpp"
#include "base/checks.hpp"
#include "kernel/base_kernel.hpp"
#include "kernel/indexed_kernel.hpp"
#include "linalg/products.hpp"
#include "pairs/pair_set.hpp"

namespace pvcore {
namespace {

// BLAS packs both operands anew for each tile. That takes a tenth of the time at an edge of 450, so
// a large matrix gets tiles up to this edge, while that leaves this many along a side to share out.
constexpr Index kMaxEdge = 896, kMinTilesAlongSide = 7;
constexpr Index kPanel = 16;       // edges are whole SIMD panels
constexpr Index kMirrorRows = 32;  // are copied to the lower triangle while they are in cache
// With fewer features, two products cost less than four look-ups in the samples' Gram matrix.
constexpr Index kMinFeaturesForLookUps = 16;
constexpr Index kPageBytes = 1 << 12, kClearedBytes = 1 << 23;  // a task has several huge pages
constexpr Index kBandPairs = 512;  // enough for BLAS to reach its speed

Tiling tiles_for(Index rows, Index cols, Index depth, bool symmetric) {
  const Tiling usual = Tiling::shared_out(rows, cols, depth, symmetric, kMaxEdge);
  const Index along_side = ceil_div(std::min(rows, cols), kMinTilesAlongSide * kPanel) * kPanel;
  // With few features the time goes in the result, and smaller tiles keep that in cache.
  const Index edge = std::min({along_side, kMaxEdge, 2 * depth});
  return edge > usual[0].rows.count ? Tiling(rows, cols, edge, symmetric) : usual;
}

template <class T>
void require_no_overflow(const T* values, Index n) {
  require(all_within(values, n, std::numeric_limits<T>::max()),
          "the pair kernel overflows: pass float64, or scale the features with Whitener");
}

// The rows s = x + y, then the rows t = x - y.
template <class T>
Eigen::Map<Dense<T>> sums_and_differences(const Pairs& pairs, Buffer<T>& storage,
                                          const Execution& execution) {
  const Index n = pairs.index.size(), d = pairs.samples.cols();
  Eigen::Map<Dense<T>> out(storage.reserve(2 * n * d), 2 * n, d);
  parallel_blocks(n, items_per_task(d), execution, [&](Range range, int) {
    RowVec x(d), y(d);
    for (Index k = range.first; k < range.end(); ++k) {
      pairs.samples.copy_row(pairs.index[k].first, x.data());
      pairs.samples.copy_row(pairs.index[k].second, y.data());
      out.row(k) = (x + y).template cast<T>();
      out.row(n + k) = (x - y).template cast<T>();
    }
  });
  return out;
}

// The linear kernel: two products for each tile, combined while they are in cache.
template <class T>
void from_two_products(const Pairs& rows, const Pairs& cols, DenseRef<T> out,
                       const Execution& execution) {
  const bool symmetric = &rows == &cols;
  Buffer<T> row_storage, col_storage;
  const auto a = sums_and_differences(rows, row_storage, execution);
  const auto b = symmetric ? a : sums_and_differences(cols, col_storage, execution);
  const Tiling tiles = tiles_for(out.rows(), out.cols(), a.cols(), symmetric);
  // Threads that wrote first to one huge page together would each clear a page for it.
  parallel_blocks(out.size(), kClearedBytes / sizeof(T), execution, [&](Range part, int) {
    for (Index i = part.first; i < part.end(); i += kPageBytes / sizeof(T)) out.data()[i] = 0;
  });
  // Each row of the scratch is cleared while in cache, which spares BLAS a pass to clear it.
  std::vector<Dense<T>> scratch(thread_count(execution));
  const Tiling::Tile largest = tiles[0];
  parallel_for(tiles.count(), execution, [&](Index t, int worker) {
    const auto [r, c] = tiles[t];
    Dense<T>& memory = scratch[worker];
    if (memory.size() == 0) memory.setZero(2 * largest.rows.count, largest.cols.count);
    const bool on_diagonal = symmetric && r.first == c.first;
    for (const Index half : {0, 1}) {
      const auto left = a.middleRows(half * out.rows() + r.first, r.count);
      const auto right = b.middleRows(half * out.cols() + c.first, c.count);
      auto product = memory.block(half * r.count, 0, r.count, c.count);
      on_diagonal ? syrk<T>(Layout::kABt, left, product, 1, 1)
                  : gemm<T>(Layout::kABt, left, right, product, 1, 1);
    }
    for (Index i = 0; i < r.count; ++i) {
      const Index skip = on_diagonal ? i : 0;
      T *ss = &memory(i, 0), *tt = &memory(r.count + i, 0);
      T* row = &out(r.first + i, c.first + skip);
      combine_products(ss + skip, tt + skip, row, c.count - skip);
      require_no_overflow(row, c.count - skip);
      std::fill_n(ss, c.count, T{0});
      std::fill_n(tt, c.count, T{0});
      if (symmetric && ((i + 1) % kMirrorRows == 0 || i + 1 == r.count)) {
        const Index first = i / kMirrorRows * kMirrorRows;
        mirror<T>({{r.first + first, i + 1 - first}, c}, out);
      }
    }
  });
}

// Any base kernel: O(1) for each entry, from the kernel's values between the samples in use.
template <class T>
void from_sample_gram(Samples row_samples, const Renumbered& rows, const Mat& col_samples,
                      const Renumbered& cols, const Kernel& kernel, DenseRef<T> out,
                      const Execution& execution) {
  const Mat row_values = gather(row_samples, rows.rows);
  const Dense<T> gram =
      kernel_matrix(kernel, &rows == &cols ? col_samples : row_values, col_samples, execution)
          .template cast<T>();
  PairColumns columns;
  for (const IndexPair pair : cols.index) columns.push_back(pair);
  parallel_each(out.rows(), items_per_task(out.cols()), execution, [&](Index k) {
    const auto [p, q] = rows.index[k];
    indexed_row(gram.row(p).data(), gram.row(q).data(), columns, out.row(k).data());
    require_no_overflow(out.row(k).data(), out.cols());
  });
}

}  // namespace

template <class T>
void pair_gram(const Pairs& rows, const Pairs& cols, const Kernel& kernel, Span<T> out,
               const Execution& execution) {
  check_kernel(kernel);
  check_pairs(rows, "pairs");
  if (&rows != &cols) check_pairs(cols, "other");
  require(rows.samples.cols() == cols.samples.cols(), "pairs has ", rows.samples.cols(),
          " features, but other has ", cols.samples.cols());
  check_output(out.size(), rows.index.size(), cols.index.size());
  if (out.empty()) return;
  Eigen::Map<Dense<T>> result(out.data(), rows.index.size(), cols.index.size());

  const Renumbered local_rows = renumber(rows.index), local_cols = renumber(cols.index);
  const Index sample_entries = length(local_rows.rows) * length(local_cols.rows);
  const bool few_samples = sample_entries <= out.size() / 2;
  if (kernel.type == KernelType::kLinear &&
      (!few_samples || rows.samples.cols() < kMinFeaturesForLookUps)) {
    return from_two_products<T>(rows, cols, result, execution);
  }
  const Mat col_samples = gather(cols.samples, local_cols.rows);
  if (few_samples) {
    return from_sample_gram<T>(rows.samples, local_rows, col_samples,
                               &rows == &cols ? local_rows : local_cols, kernel, result, execution);
  }
  // A band of rows at a time, since the samples' Gram matrix would outgrow the result.
  const Blocks bands(rows.index.size(), kBandPairs);
  for (Index b = 0; b < bands.count(); ++b) {
    const Range band = bands[b];
    from_sample_gram<T>(rows.samples, renumber({&rows.index[band.first], band.count}), col_samples,
                        local_cols, kernel, result.middleRows(band.first, band.count), execution);
  }
}

template void pair_gram(const Pairs&, const Pairs&, const Kernel&, Span<float>, const Execution&);
template void pair_gram(const Pairs&, const Pairs&, const Kernel&, Span<double>, const Execution&);

}  // namespace pvcore
