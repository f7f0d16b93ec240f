#include "grouping/partition.hpp"

#include <unordered_set>

#include "base/checks.hpp"

namespace pvcore {
namespace {

void check_rows(Span<const IndexPair> pairs, Index n_rows, const char* name) {
  for (const auto [a, b] : pairs) {
    require(std::min(a, b) >= 0 && std::max(a, b) < n_rows, name, " has the pair (", a, ", ", b,
            "), but X has ", n_rows, " rows, numbered from 0");
  }
}

/// Names the shortest chain of `same` pairs between the two rows.
[[noreturn]] void refuse_contradiction(IndexPair apart, Span<const IndexPair> same) {
  const auto [first, last] = apart;
  require(first != last, "the different pair (", first, ", ", last, ") names one sample twice");
  std::unordered_map<Index, std::vector<Index>> partners;
  for (const auto [a, b] : same) partners[a].push_back(b), partners[b].push_back(a);
  std::unordered_map<Index, Index> toward_last{{last, last}};
  std::vector<Index> reached{last};
  for (Index k = 0; k < length(reached); ++k) {
    for (const Index other : partners[reached[k]]) {
      if (toward_last.emplace(other, reached[k]).second) reached.push_back(other);
    }
  }
  std::ostringstream chain;
  for (Index row = first; row != last; row = toward_last[row]) {
    chain << (row == first ? "(" : ", (") << row << ", " << toward_last[row] << ")";
  }
  fail("the corrections contradict each other: different has (", first, ", ", last,
       "), but same has ", chain.str());
}

}  // namespace

Partition::Partition(Index n_rows, Span<const IndexPair> same, Span<const IndexPair> different)
    : parents_(first_numbers(n_rows)), sizes_(n_rows, 1), numbers_(n_rows, -1) {
  check_rows(same, n_rows, "same");
  check_rows(different, n_rows, "different");
  for (const auto [a, b] : same) join(a, b);
  for (const auto [a, b] : different) {
    if (root(a) == root(b)) refuse_contradiction({a, b}, same);
    foes_[root(a)].push_back(b);
    foes_[root(b)].push_back(a);
  }
}

// The smaller set goes under the larger, so no path is longer than log2(n).
Index Partition::root(Index row) const {
  while (parents_[row] != row) row = parents_[row];
  return row;
}

Span<const Index> Partition::foes_of(Index root) const {
  const auto found = foes_.find(root);
  return found == foes_.end() ? Span<const Index>() : Span<const Index>(found->second);
}

bool Partition::may_join(Index a, Index b) const {
  a = root(a), b = root(b);
  if (a != b && numbers_[a] >= 0 && numbers_[b] >= 0) return false;
  if (foes_of(a).size() > foes_of(b).size()) std::swap(a, b);
  const Span<const Index> foes = foes_of(a);
  return std::none_of(foes.begin(), foes.end(), [&](Index foe) { return root(foe) == b; });
}

bool Partition::may_join_all(Span<const Index> rows) const {
  std::unordered_set<Index> roots;
  for (const Index row : rows) roots.insert(root(row));
  for (const Index own : roots) {
    for (const Index foe : foes_of(own)) {
      if (roots.count(root(foe))) return false;
    }
  }
  return true;
}

void Partition::join(Index a, Index b) {
  a = root(a), b = root(b);
  if (a == b) return;
  if (sizes_[a] < sizes_[b]) std::swap(a, b);
  parents_[b] = a;
  sizes_[a] += sizes_[b];
  numbers_[a] = std::max(numbers_[a], numbers_[b]);
  if (const auto moved = foes_.extract(b)) {
    std::vector<Index>& foes = foes_[a];
    foes.insert(foes.end(), moved.mapped().begin(), moved.mapped().end());
  }
}

std::vector<Index> Partition::numbers(Index first) const {
  std::vector<Index> numbers = numbers_;
  for (Index row = 0; row < length(numbers); ++row) {
    Index& number = numbers[root(row)];
    if (number < 0) number = first++;
    numbers[row] = number;
  }
  return numbers;
}

}  // namespace pvcore
