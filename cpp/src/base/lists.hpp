// Small jobs on vectors, and on lists of row numbers.
#pragma once

#include <algorithm>
#include <vector>

#include "pvcore/matrix.hpp"

namespace pvcore {

template <class Container>
Index length(const Container& values) {
  return static_cast<Index>(values.size());
}

/// 0 to count - 1.
std::vector<Index> first_numbers(Index count);
/// values[k] for each k of `places`. Labels that are absent, and so empty, stay so.
std::vector<Index> at_places(Span<const Index> values, const std::vector<Index>& places);
/// At most `count` of the values, after those in `chosen`.
std::vector<Index> evenly_spaced(Span<const Index> values, Index count,
                                 std::vector<Index> chosen = {});
/// By ascending keys[place]. Equals keep their order, and without keys all do.
void sort_by(std::vector<Index>& places, Span<const Index> keys);
/// Ascending, and each value once.
void sort_distinct(std::vector<Index>& values);

template <class T, class Test>
void drop_if(std::vector<T>& values, const Test& test) {
  values.erase(std::remove_if(values.begin(), values.end(), test), values.end());
}

/// The numbers below `count` that pass the test.
template <class Test>
std::vector<Index> numbers_where(Index count, const Test& test) {
  std::vector<Index> numbers;
  for (Index i = 0; i < count; ++i) {
    if (test(i)) numbers.push_back(i);
  }
  return numbers;
}

/// Of an even number of values, the upper middle one. It reorders them, and there must be some.
template <class Iterator>
double median_of(Iterator first, Iterator last) {
  const Iterator middle = first + (last - first) / 2;
  std::nth_element(first, middle, last);
  return *middle;
}

/// Allocates ahead, so that inserting `count` items later cannot throw. Capacity doubles, to keep
/// the cost of each item constant.
template <class T>
void make_room(std::vector<T>& items, std::size_t count) {
  const std::size_t needed = items.size() + count;
  if (needed > items.capacity()) items.reserve(std::max(needed, 2 * items.size()));
}

}  // namespace pvcore
