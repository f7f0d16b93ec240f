#include "pairs/groups.hpp"

#include <numeric>
#include <unordered_map>

#include "base/checks.hpp"

namespace pvcore {

Groups Groups::by(Span<const Index> labels) {
  // Labels are mostly small codes, for which a table is ten times quicker than hashing.
  std::vector<Index> of_code(labels.size(), -1);
  std::unordered_map<Index, Index> of_other;
  Groups groups;
  groups.of.reserve(labels.size());
  for (const Index label : labels) {
    const bool is_code = label >= 0 && label < labels.size();
    Index& group = is_code ? of_code[label] : of_other.try_emplace(label, -1).first->second;
    if (group < 0) {
      group = groups.count();
      groups.sizes.push_back(0);
    }
    groups.of.push_back(group);
    ++groups.sizes[group];
  }
  return groups;
}

Groups Groups::split_by(const Groups& other) const {
  if (other.count() == 1) return *this;
  const Members members(*this);
  Groups parts{std::vector<Index>(of.size()), {}};
  std::vector<Index> latest_part(other.count(), -1);
  for (Index group = 0; group < count(); ++group) {
    const Index first_part = parts.count();
    for (const Index item : members[group]) {
      Index& part = latest_part[other.of[item]];
      if (part < first_part) {
        part = parts.count();
        parts.sizes.push_back(0);
      }
      parts.of[item] = part;
      ++parts.sizes[part];
    }
  }
  return parts;
}

Index Groups::n_pairs() const {
  Index total = 0;
  for (const Index size : sizes) total += size * (size - 1) / 2;
  return total;
}

Members::Members(const Groups& groups) : starts_(groups.count() + 1), items_(groups.of.size()) {
  std::partial_sum(groups.sizes.begin(), groups.sizes.end(), starts_.begin() + 1);
  std::vector<Index> next = starts_;
  for (Index item = 0; item < length(items_); ++item) items_[next[groups.of[item]]++] = item;
}

}  // namespace pvcore
