// Small jobs on vectors, and on lists of row numbers.
#pragma once

#include <algorithm>
#include <vector>

#include "pvcore/matrix.hpp"

namespace pvcore {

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

}  // namespace pvcore
