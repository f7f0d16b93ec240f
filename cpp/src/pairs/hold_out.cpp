#include "pairs/hold_out.hpp"

#include "base/checks.hpp"
#include "base/lists.hpp"
#include "pairs/blocks.hpp"
#include "pairs/people.hpp"
#include "pvcore/folds.hpp"

namespace pvcore {
namespace {

// The folds of the two ends of each item; none if the people are too few.
std::vector<IndexPair> item_folds(const Dataset& data, Index n_folds, std::uint32_t seed,
                                  Apart apart) {
  const PairSet& pairs = data.pairs();
  std::vector<IndexPair> folds;
  if (pairs.is_listed()) {
    const PairList list(pairs);
    std::vector<IndexPair> ends = sample_ends({data.samples(), list.index});
    const std::vector<IndexPair> people = person_ends(ends, list.same);
    folds = pair_folds(people, list.same, n_folds, seed);
    if (!folds.empty() || apart == Apart::kPeople) return folds;
    if (folds = pair_folds(ends, list.same, n_folds, seed); !folds.empty()) return folds;
    for (Index key = 0; key < pairs.size(); ++key) ends[key] = {key, key};
    return pair_folds(ends, list.same, n_folds, seed);
  }
  // In the order of the table, which the cameras' numbers do not change.
  std::vector<Index> items = first_numbers(length(pairs.rows()));
  sort_by(items, pairs.rows());
  const std::vector<Index> dealt =
      sample_folds(at_places(pairs.identities(), items), n_folds, seed);
  folds.resize(items.size());
  for (Index k = 0; k < length(items); ++k) folds[items[k]] = {dealt[k], dealt[k]};
  return folds;
}

}  // namespace

bool has_both_classes(const PairSet& pairs, const std::vector<Index>& items) {
  if (items.empty()) return false;
  const auto part = subset(pairs, items);
  return part->n_same() > 0 && part->n_different() > 0;
}

std::vector<Sides> divide(const Dataset& data, Index n_folds, std::uint32_t seed, Apart apart) {
  const std::vector<IndexPair> folds = item_folds(data, n_folds, seed, apart);
  std::vector<Sides> divisions;
  for (Index fold = 0; fold < n_folds; ++fold) {
    Sides sides;
    for (Index item = 0; item < length(folds); ++item) {
      const int ends_inside = (folds[item].first == fold) + (folds[item].second == fold);
      if (ends_inside != 1) (ends_inside == 0 ? sides.train : sides.test).push_back(item);
    }
    if (has_both_classes(data.pairs(), sides.test) && has_both_classes(data.pairs(), sides.train)) {
      divisions.push_back(std::move(sides));
    }
  }
  return divisions;
}

Index n_validation_units(const PairSet& pairs) {
  if (pairs.is_listed()) return std::min(pairs.n_same(), pairs.n_different());
  const std::vector<Index> sizes = Groups::by(pairs.identities()).sizes;
  return length(sizes) - std::count(sizes.begin(), sizes.end(), 1);
}

Index n_people_with_same_pair(const Dataset& data) {
  const PairSet& pairs = data.pairs();
  if (!pairs.is_listed()) return n_validation_units(pairs);
  const Groups people = people_in(data);
  std::vector<Index> owners;
  for (Index key = 0; key < pairs.size(); ++key) {
    if (pairs.label(key) > 0) owners.push_back(people.of[pairs.pair(key).first]);
  }
  return Groups::by(owners).count();
}

std::vector<Split> hold_out(const Dataset& data, Index count, std::uint32_t seed) {
  std::vector<Split> splits;
  const Index n_folds = std::min(kFolds, n_validation_units(data.pairs()) / kUnitsPerFold);
  if (n_folds < 2) return splits;
  for (const Sides& sides : divide(data, n_folds, seed, Apart::kAsFarAsPossible)) {
    if (length(splits) == count) break;
    splits.push_back({{data.samples(), subset(data.pairs(), sides.train)},
                      {data.samples(), subset(data.pairs(), sides.test)}});
  }
  return splits;
}

void refuse_early_stopping(const PairSet& pairs) {
  const Index units = n_validation_units(pairs);
  require(units >= 2 * kUnitsPerFold, "early_stopping needs at least ", 2 * kUnitsPerFold,
          pairs.is_listed() ? " pairs of each class" : " identities with two samples",
          ", but there are ", units);
  fail("early_stopping cannot hold out people with both same and different pairs");
}

}  // namespace pvcore
