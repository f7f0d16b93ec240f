// Items grouped by a label, in time linear in their number.
#pragma once

#include <vector>

#include "pvcore/matrix.hpp"

namespace pvcore {

/// Each item's group, numbered from 0, and each group's size.
struct Groups {
  std::vector<Index> of, sizes;

  /// Numbered by first appearance.
  static Groups by(Span<const Index> labels);
  /// Two items share a group of the result if they share one both here and in `other`.
  Groups split_by(const Groups& other) const;

  Index count() const { return static_cast<Index>(sizes.size()); }
  /// The size of this item's group.
  Index size_at(Index item) const { return sizes[of[item]]; }
  /// The number of unordered pairs within groups.
  Index n_pairs() const;
};

/// The items of each group, ascending.
class Members {
 public:
  explicit Members(const Groups& groups);

  Span<const Index> operator[](Index group) const {
    return {items_.data() + starts_[group], starts_[group + 1] - starts_[group]};
  }
  /// Those of every group, one group after another.
  const std::vector<Index>& all() const { return items_; }

 private:
  std::vector<Index> starts_, items_;
};

}  // namespace pvcore
