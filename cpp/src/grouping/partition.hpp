// Who is together so far, and who must stay apart.
#pragma once

#include <unordered_map>
#include <vector>

#include "pvcore/matrix.hpp"

namespace pvcore {

/// Disjoint sets of rows. Any number of threads may call its const functions at once.
class Partition {
 public:
  /// Each row is alone, but for the `same` pairs. Throws if those join a `different` pair.
  explicit Partition(Index n_rows, Span<const IndexPair> same = {},
                     Span<const IndexPair> different = {});

  /// The row that stands for this row's set.
  Index root(Index row) const;

  /// Whether their sets hold no `different` pair between them, and at most one has a number.
  bool may_join(Index a, Index b) const;
  /// Whether no `different` pair lies among the sets of these rows.
  bool may_join_all(Span<const Index> rows) const;
  void join(Index a, Index b);

  bool has_number(Index row) const { return numbers_[root(row)] >= 0; }
  void set_number(Index row, Index number) { numbers_[root(row)] = number; }
  /// Each row's number. Sets that have none get one by first appearance, from `first` on.
  std::vector<Index> numbers(Index first = 0) const;

 private:
  Span<const Index> foes_of(Index root) const;

  std::vector<Index> parents_, sizes_, numbers_;
  std::unordered_map<Index, std::vector<Index>> foes_;  ///< By root: rows that its set keeps out.
};

}  // namespace pvcore
