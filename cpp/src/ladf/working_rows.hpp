// Rows of the pair kernel on a working set.
#pragma once

#include "base/buffer.hpp"
#include "kernel/indexed_kernel.hpp"
#include "ladf/problem.hpp"
#include "solvers/kernel_rows.hpp"

namespace pvcore {

/// It keeps the Gram matrix of the pairs or that of their samples, whichever is smaller.
template <class T>
class WorkingRows final : public KernelRows<T> {
 public:
  /// `gram` is that of all the samples, or null.
  WorkingRows(const LadfProblem& problem, const Mat* gram) : problem_(problem), gram_(gram) {}

  /// The largest working set whose matrix is sure to fit in `bytes`.
  Index capacity(double bytes) const;
  void assign(const std::vector<Index>& keys);
  /// Of the largest matrix that it has held.
  double bytes() const { return static_cast<double>(largest_side_ * largest_side_) * sizeof(T); }
  bool holds_pair_kernel() const { return of_pairs_; }

  T diagonal(Index i) const override;
  void select(const Variables& columns) override;
  void fill(Index i, T* out) const override;
  const T* ready_row(Index i) const override;

 private:
  Eigen::Map<Dense<T>> new_matrix(Index side);
  void store_sample_gram(const std::vector<Index>& rows);
  const T* stored_row(Index i) const { return storage_.data() + i * side_; }

  const LadfProblem& problem_;
  const Mat* gram_;
  std::vector<Index> keys_, rows_;
  std::vector<IndexPair> index_;
  bool of_pairs_ = false;
  Index side_ = 0, largest_side_ = 0;
  Buffer<T> storage_;
  Variables columns_;
  PairColumns column_pairs_;
};

}  // namespace pvcore
