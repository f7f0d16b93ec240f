#include <numeric>

#include "base/checks.hpp"
#include "base/parallel.hpp"
#include "pairs/pair_set.hpp"

namespace pvcore {
namespace {

// A pair's key is its place in the list.
class ListedPairs final : public PairSet {
 public:
  ListedPairs(Span<const IndexPair> index, Span<const std::uint8_t> same) {
    Renumbered local = renumber(index);
    rows_ = std::move(local.rows);
    index_ = std::move(local.index);
    for (const std::uint8_t is_same : same) {
      labels_.push_back(is_same ? 1 : -1);
      ++(is_same ? n_same_ : n_different_);
    }
  }

  bool is_listed() const override { return true; }
  bool contains(Index key) const override { return key >= 0 && key < size(); }
  IndexPair pair(Index key) const override { return index_[key]; }
  double label(Index key) const override { return labels_[key]; }

  Vec multiplicity() const override {
    Vec counts = Vec::Zero(length(rows_));
    for (const auto [i, j] : index_) ++counts[i], ++counts[j];
    return counts;
  }

  void require_same() const override {
    require(n_same_ > 0, "y has only one class: no pair is labelled same");
  }
  void require_different() const override {
    require(n_different_ > 0, "y has only one class: no pair is labelled different");
  }

  double sweep(const PairForm& form, const Visitor& visit, Neighbours* neighbours, Precision,
               const Execution& execution) const override {
    const Blocks blocks(size(), items_per_task(form.left.cols() + 16));
    Vec values(size()), totals(blocks.count());
    parallel_for(blocks.count(), execution, [&](Index b, int worker) {
      const Range keys = blocks[b];
      for (Index k = keys.first; k < keys.end(); ++k) values[k] = form(index_[k]);
      totals[b] =
          visit({&values[keys.first], &labels_[keys.first], keys.count, keys.first, worker});
    });
    if (neighbours) accumulate(index_, values.data(), form.right, execution, *neighbours);
    return totals.sum();
  }

 private:
  std::vector<IndexPair> index_;
};

}  // namespace

std::unique_ptr<PairSet> listed_pairs(Span<const IndexPair> index, Span<const std::uint8_t> same) {
  return std::make_unique<ListedPairs>(index, same);
}

void PairList::add(const PairSet& pairs, const std::vector<Index>& keys) {
  for (const Index key : keys) {
    index.push_back(pairs.rows_of(key));
    same.push_back(pairs.label(key) > 0);
  }
}

UsedRows::UsedRows(Span<const IndexPair> index) {
  Index n_rows = 0;
  for (const auto [i, j] : index) n_rows = std::max({n_rows, i + 1, j + 1});
  place.assign(n_rows, -1);
  for (const auto [i, j] : index) place[i] = place[j] = 0;
  rows = numbers_where(n_rows, [&](Index row) { return place[row] == 0; });
  for (Index k = 0; k < length(rows); ++k) place[rows[k]] = k;
}

Renumbered renumber(Span<const IndexPair> index) {
  UsedRows used(index);
  Renumbered local{std::move(used.rows), {index.begin(), index.end()}};
  for (IndexPair& pair : local.index) pair = {used.place[pair.first], used.place[pair.second]};
  return local;
}

void accumulate(Span<const IndexPair> index, const double* weights, const Mat& samples,
                const Execution& execution, Neighbours& out) {
  const Index m = samples.rows(), width = samples.cols();
  out.degree.setZero(m);
  out.sums.resize(m, width);
  // Grouped by first sample, each row of the sums has one writer.
  std::vector<Index> starts(m + 1), grouped(index.size());
  for (Index k = 0; k < index.size(); ++k) {
    out.degree[index[k].first] += weights[k];
    out.degree[index[k].second] += weights[k];
    ++starts[index[k].first];
  }
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  for (Index k = index.size() - 1; k >= 0; --k) grouped[--starts[index[k].first]] = k;

  const Index cost = width * (1 + index.size() / m);
  parallel_blocks(m, items_per_task(cost), execution, [&](Range rows, int) {
    out.sums.middleRows(rows.first, rows.count).setZero();
    for (Index at = starts[rows.first]; at < starts[rows.end()]; ++at) {
      const auto [i, j] = index[grouped[at]];
      add_scaled(weights[grouped[at]], samples.row(j).data(), out.sums.row(i).data(), width);
    }
  });
}

}  // namespace pvcore
