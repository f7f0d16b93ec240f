#include "pairs/repeats.hpp"

#include <algorithm>

#include "base/checks.hpp"
#include "pairs/pair_set.hpp"

namespace pvcore {

bool row_precedes(Samples first, Samples second) {
  const auto precedes = [n = first.cols()](const auto* a, const auto* b) {
    return std::lexicographical_compare(a, a + n, b, b + n);
  };
  return first.floats() ? precedes(first.floats(), second.floats())
                        : precedes(first.doubles(), second.doubles());
}

bool are_equal_rows(Samples samples, IndexPair rows) {
  const Samples first = samples.row(rows.first), second = samples.row(rows.second);
  return !row_precedes(first, second) && !row_precedes(second, first);
}

std::vector<Index> rows_without_repeats(Samples samples, Span<const Index> identities) {
  const auto before = [&](Index i, Index j) {
    if (identities[i] != identities[j]) return identities[i] < identities[j];
    return row_precedes(samples.row(i), samples.row(j));
  };
  std::vector<Index> rows = first_numbers(samples.rows());
  std::stable_sort(rows.begin(), rows.end(), before);
  rows.erase(std::unique(rows.begin(), rows.end(), [&](Index i, Index j) { return !before(i, j); }),
             rows.end());
  std::sort(rows.begin(), rows.end());
  return rows;
}

void refuse_repeats(const Dataset& data) {
  const PairSet& pairs = data.pairs();
  const Index n = data.samples().rows();
  if (pairs.is_listed() || length(pairs.rows()) < n) return;
  std::vector<Index> identities(n);
  for (Index i = 0; i < n; ++i) identities[pairs.rows()[i]] = pairs.identities()[i];
  require(length(rows_without_repeats(data.samples(), identities)) == n,
          "every same pair is one sample twice: people need two samples that differ");
}

}  // namespace pvcore
