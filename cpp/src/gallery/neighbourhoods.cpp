#include "gallery/neighbourhoods.hpp"

#include <cmath>

#include "gallery/search.hpp"

namespace pvcore {
namespace {

// The paper's k1 and k2: the neighbours that may be reciprocal, and the nearest samples, itself
// included, over which a sample's neighbourhood is averaged.
constexpr Index kNeighbours = 20, kAveraged = 6;
// The next two are in units of the usual fall in score from the first neighbour to the last, so
// they suit any model. They were chosen on the training people of Market-1501 and LFW.
//
// In that average, a neighbour's weight falls by e over this. With the paper's equal weights,
// strangers swamp a person who has only two or three samples.
constexpr double kWeightDecay = 0.5;
// What a full overlap adds to a score. Half or twice as much changes the mAP by under a point.
constexpr double kOverlapWeight = 10;

constexpr Index kSamplesPerTask = 256;

using Lists = std::vector<std::vector<Ranked>>;
using Set = std::vector<Index>;  // ascending

Index place_of(Index key, const std::vector<Index>& keys) {
  return std::lower_bound(keys.begin(), keys.end(), key) - keys.begin();
}

// Merges the best entries of `index` into the lists of the samples of `owners`.
void add_neighbours(NeighbourLists& found, const SearchIndex& owners, const SearchIndex& index,
                    const Execution& execution) {
  // One more, as a sample may find itself. Under some models it need not come first.
  const SearchResult best = best_neighbours(index, owners, found.keys, kNeighbours + 1, execution);
  for (Index i = 0; i < length(found.keys); ++i) {
    std::vector<Ranked>& list = found.lists[i];
    for (Index at = i * best.k; at < (i + 1) * best.k; ++at) {
      if (best.ids[at] != found.keys[i]) list.push_back({best.scores[at], best.ids[at]});
    }
    std::sort(list.begin(), list.end(), ranks_before);
    list.resize(std::min(kNeighbours, length(list)));
  }
}

// The mean, since the median is zero among many copies.
double usual_fall(const Lists& lists) {
  double sum = 0;
  for (const auto& list : lists) sum += list.empty() ? 0 : list.front().value - list.back().value;
  return lists.empty() ? 0 : sum / static_cast<double>(lists.size());
}

// Each sample, and those among its first k that have it among theirs.
std::vector<Set> reciprocal_sets(const Lists& lists, Index k, const Execution& execution) {
  const auto first = [&](Index i) {
    return Span<const Ranked>(lists[i].data(), std::min(k, length(lists[i])));
  };
  std::vector<Set> sets(lists.size());
  parallel_each(length(lists), kSamplesPerTask, execution, [&](Index i) {
    sets[i].push_back(i);
    for (const Ranked& neighbour : first(i)) {
      for (const Ranked& back : first(neighbour.key)) {
        if (back.key == i) sets[i].push_back(neighbour.key);
      }
    }
    std::sort(sets[i].begin(), sets[i].end());
  });
  return sets;
}

// A set takes in the closer half-sized set of any member, if it holds over two thirds of that.
std::vector<Set> expanded_sets(const Lists& lists, const Execution& execution) {
  const std::vector<Set> closer = reciprocal_sets(lists, kNeighbours / 2, execution);
  std::vector<Set> sets = reciprocal_sets(lists, kNeighbours, execution);
  parallel_each(length(sets), kSamplesPerTask, execution, [&](Index i) {
    const Set own = sets[i];
    const auto is_held = [&](Index j) { return std::binary_search(own.begin(), own.end(), j); };
    for (const Index member : own) {
      const Set& more = closer[member];
      if (3 * std::count_if(more.begin(), more.end(), is_held) <= 2 * length(more)) continue;
      std::remove_copy_if(more.begin(), more.end(), std::back_inserter(sets[i]), is_held);
    }
    sort_distinct(sets[i]);
  });
  return sets;
}

// Sums positive values by their keys, in a table that is all zeros before and after.
class SparseSum {
 public:
  SparseSum(std::vector<double>& table, std::size_t size) : table_(table) { table.resize(size); }

  void add(Index key, double value) {
    if (table_[key] == 0 && value > 0) sums_.push_back({0, key});
    table_[key] += value;
  }

  std::vector<Ranked> take() {
    for (Ranked& sum : sums_) std::swap(sum.value, table_[sum.key]);
    return std::move(sums_);
  }

 private:
  std::vector<double>& table_;
  std::vector<Ranked> sums_;
};

// The square roots of a weighted mean of the uniform distributions over the nearest samples' sets.
std::vector<Ranked> neighbourhood_of(Index sample, const std::vector<Ranked>& list,
                                     const std::vector<Set>& sets, double fall,
                                     std::vector<double>& scratch) {
  SparseSum sum(scratch, sets.size());
  double total = 0;
  const auto add = [&](const Set& set, double weight) {
    for (const Index member : set) sum.add(member, weight / static_cast<double>(set.size()));
    total += weight;
  };
  add(sets[sample], 1);
  for (Index j = 0; j < std::min(kAveraged - 1, length(list)); ++j) {
    const double below = list[0].value - list[j].value;
    add(sets[list[j].key], below > 0 ? std::exp(-below / (kWeightDecay * fall)) : 1);
  }
  std::vector<Ranked> members = sum.take();
  for (Ranked& member : members) member.value = std::sqrt(member.value / total);
  return members;
}

}  // namespace

SearchIndex index_of(const Encoder& encoder, const Source& source, const std::vector<Index>& rows,
                     Index first_key, const Execution& execution) {
  std::vector<StoredRow> stored = rows_of(encoder, source, length(rows), rows_in(rows), execution);
  for (Index i = 0; i < length(rows); ++i) stored[i].key = first_key + rows[i];
  SearchIndex index(encoder);
  SearchIndex::Change change =
      index.prepare({}, {encoder, std::move(stored), nullptr, execution}, false, 1);
  index.commit(change);
  return index;
}

NeighbourLists neighbours_within(const SearchIndex& index, const Execution& execution) {
  NeighbourLists found{index.keys(), Lists(index.size())};
  add_neighbours(found, index, index, execution);
  return found;
}

NeighbourLists neighbours_among(NeighbourLists within_items, const SearchIndex& items,
                                const SearchIndex& queries, const Execution& execution) {
  NeighbourLists all = std::move(within_items), rest = neighbours_within(queries, execution);
  add_neighbours(all, items, queries, execution);
  add_neighbours(rest, queries, items, execution);
  all.keys.insert(all.keys.end(), rest.keys.begin(), rest.keys.end());
  std::move(rest.lists.begin(), rest.lists.end(), std::back_inserter(all.lists));
  return all;
}

Neighbourhoods::Neighbourhoods(NeighbourLists neighbours, Index n_items, const Execution& execution)
    : keys_(std::move(neighbours.keys)), members_(keys_.size()), holders_(keys_.size()) {
  Lists& lists = neighbours.lists;
  for (auto& list : lists) {
    for (Ranked& neighbour : list) neighbour.key = place_of(neighbour.key, keys_);
  }
  const double fall = usual_fall(lists);
  weight_ = kOverlapWeight * fall;
  const std::vector<Set> sets = expanded_sets(lists, execution);
  std::vector<std::vector<double>> scratch(thread_count(execution));
  parallel_blocks(length(lists), kSamplesPerTask, execution, [&](Range rows, int worker) {
    for (Index i = rows.first; i < rows.end(); ++i) {
      members_[i] = neighbourhood_of(i, lists[i], sets, fall, scratch[worker]);
    }
  });
  for (Index item = 0; item < n_items; ++item) {
    for (const Ranked& member : members_[item])
      holders_[member.key].push_back({member.value, item});
  }
}

std::vector<Ranked> Neighbourhoods::bonuses(Index key, std::vector<double>& scratch) const {
  SparseSum sum(scratch, keys_.size());
  for (const Ranked& member : members_[place_of(key, keys_)]) {
    for (const Ranked& item : holders_[member.key]) sum.add(item.key, member.value * item.value);
  }
  std::vector<Ranked> items = sum.take();
  for (Ranked& item : items) item = {weight_ * item.value, keys_[item.key]};
  return items;
}

}  // namespace pvcore
