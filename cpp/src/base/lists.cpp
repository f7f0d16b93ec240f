#include "base/lists.hpp"

#include <numeric>

namespace pvcore {

std::vector<Index> first_numbers(Index count) {
  std::vector<Index> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

std::vector<Index> at_places(Span<const Index> values, const std::vector<Index>& places) {
  std::vector<Index> chosen(values.empty() ? 0 : places.size());
  for (std::size_t k = 0; k < chosen.size(); ++k) chosen[k] = values[places[k]];
  return chosen;
}

std::vector<Index> evenly_spaced(Span<const Index> values, Index count, std::vector<Index> chosen) {
  count = std::min(count, values.size());
  for (Index k = 0; k < count; ++k) chosen.push_back(values[k * values.size() / count]);
  return chosen;
}

void sort_by(std::vector<Index>& places, Span<const Index> keys) {
  if (keys.empty()) return;
  std::stable_sort(places.begin(), places.end(),
                   [&](Index a, Index b) { return keys[a] < keys[b]; });
}

void sort_distinct(std::vector<Index>& values) {
  std::sort(values.begin(), values.end());
  values.erase(std::unique(values.begin(), values.end()), values.end());
}

}  // namespace pvcore
