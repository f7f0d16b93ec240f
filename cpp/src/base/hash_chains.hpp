// A hash table for items that lie elsewhere, numbered from 0 as they arrive. It takes two flat
// arrays, where a standard container would allocate for each item.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <vector>

#include "pvcore/matrix.hpp"

namespace pvcore {

/// A hash is used as it is, so its low bits must vary.
class HashChains {
 public:
  /// Allocates for `count` more items. hash_of(item) gives the hashes of those that it has.
  template <class HashOf>
  void make_room(Index count, const HashOf& hash_of) {
    const std::size_t needed = earlier_.size() + static_cast<std::size_t>(count);
    if (needed <= latest_.size()) return;
    if (needed >= kNone) throw std::length_error("a table holds at most four billion items");
    std::size_t capacity = 1;
    while (capacity < needed) capacity *= 2;
    HashChains grown;
    grown.latest_.assign(capacity, kNone);
    grown.earlier_.reserve(capacity);
    for (std::size_t item = 0; item < earlier_.size(); ++item) grown.push(hash_of(item));
    *this = std::move(grown);
  }

  /// The next item, for which there must be room.
  void push(std::uint64_t hash) noexcept {
    std::uint32_t& latest = latest_[hash & (latest_.size() - 1)];
    earlier_.push_back(latest);
    latest = static_cast<std::uint32_t>(earlier_.size() - 1);
  }

  /// The items that may have this hash, latest first. After the last comes -1.
  Index first(std::uint64_t hash) const {
    return latest_.empty() ? -1 : numbered(latest_[hash & (latest_.size() - 1)]);
  }
  Index next(Index item) const { return numbered(earlier_[item]); }

 private:
  static constexpr std::uint32_t kNone = 0xFFFFFFFF;
  static Index numbered(std::uint32_t item) { return item == kNone ? -1 : Index{item}; }

  std::vector<std::uint32_t> latest_, earlier_;
};

}  // namespace pvcore
