#include "ladf/working_rows.hpp"

#include "ladf/space.hpp"
#include "linalg/products.hpp"

namespace pvcore {
namespace {

// The samples' Gram matrix serves any number of pairs. Beyond this many, SMO's steps are too slow.
constexpr Index kMaxWorkingSet = 1 << 20;
constexpr Index kMinWorkingSet = 16;  // leaves room for violators of both classes
constexpr Index kReadAhead = 768;     // entries, which cover the latency of memory
constexpr double kMaxEntries = 1e12;  // keeps an infinite budget countable

}  // namespace

template <class T>
Index WorkingRows<T>::capacity(double bytes) const {
  const auto side = static_cast<Index>(std::sqrt(std::min(bytes / sizeof(T), kMaxEntries)));
  const bool by_samples = gram_ || (problem_.linear() && problem_.samples.rows() <= side);
  return by_samples ? kMaxWorkingSet : std::max(side, kMinWorkingSet);
}

template <class T>
void WorkingRows<T>::assign(const std::vector<Index>& keys) {
  if (keys == keys_) return;
  keys_ = keys;
  index_ = pairs_of(problem_.pairs, keys);
  const Index n = length(keys), m = problem_.samples.rows();
  Renumbered local = renumber(index_);
  of_pairs_ = !gram_ && (length(local.rows) > n || !problem_.linear());
  if (of_pairs_) {
    rows_.clear();
    const Pairs pairs{problem_.samples, index_};
    pair_gram<T>(pairs, pairs, problem_.kernel, {new_matrix(n).data(), n * n}, problem_.execution);
    return;
  }
  // The matrix of all the samples serves every later working set too.
  if (length(rows_) == m) return;
  if (m <= n) {
    local.rows = first_numbers(m);
  } else {
    index_ = std::move(local.index);
  }
  store_sample_gram(local.rows);
}

template <class T>
Eigen::Map<Dense<T>> WorkingRows<T>::new_matrix(Index side) {
  side_ = side;
  largest_side_ = std::max(largest_side_, side);
  return {storage_.reserve(side * side), side, side};
}

template <class T>
void WorkingRows<T>::store_sample_gram(const std::vector<Index>& rows) {
  rows_ = rows;
  auto out = new_matrix(length(rows));
  if (gram_) {
    parallel_each(side_, items_per_task(side_), problem_.execution, [&](Index i) {
      for (Index j = 0; j < side_; ++j) out(i, j) = static_cast<T>((*gram_)(rows[i], rows[j]));
    });
  } else {
    const Dense<T> samples = gather<T>(problem_.samples, rows);
    multiply_into<T>(Layout::kABt, samples, samples, true, out, problem_.execution);
  }
}

template <class T>
T WorkingRows<T>::diagonal(Index i) const {
  if (of_pairs_) return stored_row(i)[i];
  const auto [p, q] = index_[i];
  const T straight = stored_row(p)[p] + stored_row(q)[q], crossed = 2 * stored_row(p)[q];
  return pair_kernel(straight + crossed, straight - crossed);
}

template <class T>
void WorkingRows<T>::select(const Variables& columns) {
  columns_ = columns;
  column_pairs_ = {};
  if (of_pairs_) return;
  for (const Index column : columns) column_pairs_.push_back(index_[column]);
}

template <class T>
void WorkingRows<T>::fill(Index i, T* out) const {
  if (!of_pairs_) {
    indexed_row(stored_row(index_[i].first), stored_row(index_[i].second), column_pairs_, out);
  } else {
    const T* row = stored_row(i);
    for (const Index column : columns_) {
      prefetch_line(row + std::min(column + kReadAhead, side_));
      *out++ = row[column];
    }
  }
}

template <class T>
const T* WorkingRows<T>::ready_row(Index i) const {
  return of_pairs_ && length(columns_) == side_ ? stored_row(i) : nullptr;
}

template class WorkingRows<float>;
template class WorkingRows<double>;

}  // namespace pvcore
