// x'Mx for many x, from one triangle of the symmetric M.
#pragma once

#include "base/parallel.hpp"
#include "linalg/blas.hpp"

namespace pvcore {

/// `make(i, out)` writes vector i, once for each and from several threads. The products are in T.
template <class T, class Make>
Vec quadratic_forms(Index count, const Make& make, const MatView& symmetric,
                    const Execution& execution) {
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

}  // namespace pvcore
