#include "ladf/working_rows.hpp"

#include <numeric>

#include "base/checks.hpp"
#include "ladf/space.hpp"
#include "linalg/products.hpp"

namespace pvcore {

template <class T>
Index WorkingRows<T>::capacity(double bytes) const {
  const auto side = static_cast<Index>(std::sqrt(std::min(bytes / sizeof(T), 1e12)));
  return gram_ || (problem_.linear() && problem_.samples.rows() <= side)
             ? Index{1} << 20
             : std::max<Index>(side, 16);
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
    side_ = n;
    rows_.clear();
    const Pairs pairs{problem_.samples, index_};
    pair_gram<T>(pairs, pairs, problem_.kernel, {storage_.reserve(n * n), n * n},
                 problem_.execution);
    return;
  }
  // The matrix of all the samples serves every later working set too.
  if (length(rows_) == m) return;
  if (m <= n) {
    local.rows.resize(m);
    std::iota(local.rows.begin(), local.rows.end(), 0);
  } else {
    index_ = std::move(local.index);
  }
  store_sample_gram(local.rows);
}

template <class T>
void WorkingRows<T>::store_sample_gram(const std::vector<Index>& rows) {
  rows_ = rows;
  side_ = length(rows);
  Eigen::Map<Dense<T>> out(storage_.reserve(side_ * side_), side_, side_);
  if (gram_) {
    parallel_blocks(side_, items_per_task(side_), problem_.execution, [&](Range range, int) {
      for (Index i = range.first; i < range.end(); ++i) {
        for (Index j = 0; j < side_; ++j) out(i, j) = static_cast<T>((*gram_)(rows[i], rows[j]));
      }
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
  } else if (length(columns_) == side_) {
    std::copy_n(stored_row(i), side_, out);
  } else {
    const T* row = stored_row(i);
    for (const Index column : columns_) *out++ = row[column];
  }
}

template class WorkingRows<float>;
template class WorkingRows<double>;

}  // namespace pvcore
