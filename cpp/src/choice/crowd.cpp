#include "choice/crowd.hpp"

#include <tuple>

#include "base/checks.hpp"
#include "base/parallel.hpp"
#include "base/top_k.hpp"
#include "pairs/blocks.hpp"

namespace pvcore {
namespace {

// Of all the folds, which then show a FAR of 1e-5 by 25 pairs.
constexpr double kHeldOutPairs = 2.5e6;
// A bounded sample takes this many of a person before it turns to the next person. That gives 15
// same pairs each, and leaves room for many people.
constexpr Index kSamplesPerTurn = 6;
// Their 125,000 pairs fix the scale of a fit's scores.
constexpr Index kReferenceSamples = 500;

// The values by ascending key(value), which is called once for each, in their order.
template <class Key>
std::vector<Index> sorted_by(std::vector<Index> values, const Key& key) {
  std::vector<std::pair<double, Index>> keyed;
  for (const Index value : values) keyed.push_back({key(value), value});
  std::stable_sort(keyed.begin(), keyed.end(),
                   [](const auto& a, const auto& b) { return a.first < b.first; });
  for (Index k = 0; k < length(values); ++k) values[k] = keyed[k].second;
  return values;
}

// One sample each of as many people as possible, and then more. Every fit prefers the same samples,
// so that the luck of the draw cancels between them. Listed different pairs may be a handful, so
// their samples are paired afresh.
PairSample reference_pairs(const Crowd& crowd, std::vector<Index> positions) {
  std::vector<Index> seen(crowd.people.count());
  positions = sorted_by(shuffled(std::move(positions), 0),
                        [&](Index i) { return static_cast<double>(seen[crowd.people.of[i]]++); });
  positions.resize(std::min(length(positions), kReferenceSamples));
  const std::vector<Index> people = at_places(crowd.people.of, positions);
  // Contradictory labels can chain everybody into one person.
  const bool are_one = std::count(people.begin(), people.end(), people[0]) == length(people);
  PairSample sample{std::move(positions), {}, 0};
  for (Index i = 0; i < length(people); ++i) {
    for (Index j = i + 1; j < length(people); ++j) {
      if (are_one || people[i] != people[j]) sample.index.push_back({i, j});
    }
  }
  return sample;
}

// The positions in some listed pairs, and the pairs by place among them.
Renumbered ends_of(const PairSet& pairs, const std::vector<Index>& keys) {
  std::vector<IndexPair> ends;
  for (const Index key : keys) ends.push_back(pairs.pair(key));
  return renumber(ends);
}

}  // namespace

std::vector<Index> shuffled(std::vector<Index> values, std::uint64_t seed) {
  return sorted_by(std::move(values), [&](Index value) { return uniform_hash(value, seed); });
}

Index Crowd::owner(Index item) const {
  return people.of[pairs().is_listed() ? pairs().pair(item).first : item];
}

Crowd Crowd::part(const std::vector<Index>& items) const {
  return length(items) == n_items() ? *this : Crowd({data.samples(), subset(pairs(), items)});
}

std::vector<Index> Crowd::some_of(std::vector<Index> items, Index count, std::uint64_t seed) const {
  if (length(items) <= count) return items;
  std::vector<Index> sizes(people.count()), seen(std::max<Index>(people.count(), 2));
  for (const Index item : items) ++sizes[owner(item)];
  items = sorted_by(shuffled(std::move(items), seed), [&](Index item) {
    // Same pairs may be rare, so they get up to half of the places.
    if (pairs().is_listed()) return static_cast<double>(seen[pairs().label(item) > 0]++);
    const Index person = owner(item), turn = seen[person]++ / kSamplesPerTurn;
    return static_cast<double>(2 * turn + (sizes[person] == 1)) + uniform_hash(person, seed + 1);
  });
  // People seen once give only different pairs, but one must be there if nobody else is.
  items[count - 1] = items.back();
  items.resize(count);
  std::sort(items.begin(), items.end());
  return items;
}

PairSample Crowd::pairs_among(const std::vector<Index>& items, Index n_samples,
                              std::uint64_t seed) const {
  if (pairs().is_listed()) {
    std::vector<Index> keys = some_of(items, n_samples * n_samples / 2, seed);
    const auto is_same = [&](Index key) { return pairs().label(key) > 0; };
    const Index n_same = std::stable_partition(keys.begin(), keys.end(), is_same) - keys.begin();
    Renumbered ends = ends_of(pairs(), keys);
    return {std::move(ends.rows), std::move(ends.index), n_same};
  }
  PairSample sample{some_of(items, n_samples, seed), {}, 0};
  const Index n = length(sample.positions);
  const std::vector<Index> owners = at_places(people.of, sample.positions);
  const std::vector<Index> views =
      pairs().cameras().empty() ? first_numbers(n) : at_places(pairs().cameras(), sample.positions);
  sample.index.reserve(n * (n - 1) / 2);
  for (const bool same : {true, false}) {
    sample.n_same = length(sample.index);
    for (Index i = 0; i < n; ++i) {
      for (Index j = i + 1; j < n; ++j) {
        if ((owners[i] == owners[j]) == same && views[i] != views[j])
          sample.index.push_back({i, j});
      }
    }
  }
  return sample;
}

Fold Crowd::fold_of(std::vector<Index> train, PairSample held_out) const {
  PairSample reference =
      reference_pairs(*this, pairs().is_listed() ? ends_of(pairs(), train).rows : train);
  return {std::move(train), std::move(held_out), std::move(reference)};
}

std::vector<Fold> Crowd::folds(Index n_splits, std::uint32_t seed,
                               std::optional<Index> n_held_out) const {
  require(n_splits >= 2, "n_splits must be at least 2, not ", n_splits);
  const Index n_samples = n_held_out.value_or(
      std::llround(std::sqrt(2 * kHeldOutPairs / static_cast<double>(n_splits))));
  std::vector<Fold> folds;
  // Listed pairs may have too few people for as many folds as their number allows.
  for (Index count = std::min(n_splits, n_validation_units(pairs()) / kUnitsPerFold);
       count >= 2 && folds.empty(); --count) {
    // Few people are dealt several times.
    for (Index deal = 0; deal < ceil_div(n_splits, count); ++deal) {
      const auto own_seed = static_cast<std::uint32_t>(0x1p32 * uniform_hash(deal, seed));
      for (Sides& sides : divide(data, count, own_seed, Apart::kPeople)) {
        PairSample held_out = pairs_among(sides.test, n_samples, own_seed);
        if (held_out.n_same == 0 || held_out.n_same == length(held_out.index)) continue;
        folds.push_back(fold_of(std::move(sides.train), std::move(held_out)));
      }
    }
  }
  return folds;
}

std::vector<Fold> Crowd::required_folds(Index n_splits, std::uint32_t seed,
                                        const char* remedy) const {
  constexpr Index kLeastPeoplePerFold = 4;  // Fewer cannot tell one setting from another.
  const Index count = n_people_with_same_pair(data);
  require(count >= kLeastPeoplePerFold * n_splits, "Only ", count,
          " people have two samples, which is too few for ", n_splits, " folds: ", remedy);
  std::vector<Fold> dealt = folds(n_splits, seed);
  require(!dealt.empty(), "No fold holds out both same and different pairs: ", remedy);
  return dealt;
}

Span<const Fold> Crowd::leading(const std::vector<Fold>& folds, Index enough) const {
  const Span<const Fold> first(folds.data(), std::min<Index>(length(folds), 2));
  return n_held_out_people(first) >= enough ? first : folds;
}

Index Crowd::n_held_out_people(Span<const Fold> folds) const {
  std::vector<Index> seen;
  for (const Fold& fold : folds) {
    for (const Index position : fold.held_out.positions) seen.push_back(people.of[position]);
  }
  return Groups::by(seen).count();
}

}  // namespace pvcore
