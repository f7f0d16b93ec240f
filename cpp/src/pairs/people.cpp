#include "pairs/people.hpp"

#include "pvcore/folds.hpp"

namespace pvcore {

Groups people_in(const Dataset& data) {
  const PairSet& pairs = data.pairs();
  if (!pairs.is_listed()) return Groups::by(pairs.identities());
  const PairList list(pairs);
  const std::vector<IndexPair> samples = sample_ends({data.samples(), list.index});
  const std::vector<IndexPair> ends = person_ends(samples, list.same);
  std::vector<Index> people(pairs.rows().size());
  for (Index key = 0; key < pairs.size(); ++key) {
    const auto [i, j] = pairs.pair(key);
    people[i] = ends[key].first, people[j] = ends[key].second;
  }
  return Groups::by(people);
}

Groups people_among(const Dataset& data, const std::vector<Index>& rows) {
  const PairSet& pairs = data.pairs();
  const Groups joined = pairs.is_listed() ? people_in(data) : Groups{};
  const Span<const Index> everybody = pairs.is_listed() ? joined.of : pairs.identities();
  std::vector<Index> people;
  for (Index i = 0; people.size() < rows.size(); ++i) {
    if (pairs.rows()[i] == rows[people.size()]) people.push_back(everybody[i]);
  }
  return Groups::by(people);
}

}  // namespace pvcore
