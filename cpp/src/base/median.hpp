// The median, in linear time.
#pragma once

#include <algorithm>

namespace pvcore {

/// Of an even number of values, the upper middle one. It reorders them, and there must be some.
template <class Iterator>
double median_of(Iterator first, Iterator last) {
  const Iterator middle = first + (last - first) / 2;
  std::nth_element(first, middle, last);
  return *middle;
}

}  // namespace pvcore
