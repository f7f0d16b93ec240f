// Allocates ahead, so that inserting `count` items later cannot throw. Capacity doubles, to keep
// the cost of each item constant.
#pragma once

#include <algorithm>
#include <unordered_map>
#include <vector>

namespace pvcore {

template <class T>
void make_room(std::vector<T>& items, std::size_t count) {
  const std::size_t needed = items.size() + count;
  if (needed > items.capacity()) items.reserve(std::max(needed, 2 * items.size()));
}

/// For `merge`, which brings its own nodes.
template <class Key, class Value, class Hash>
void make_room(std::unordered_map<Key, Value, Hash>& items, std::size_t count) {
  const std::size_t needed = items.size() + count;
  if (needed >= items.bucket_count()) items.reserve(std::max(needed + 1, 2 * items.size()));
}

}  // namespace pvcore
