// People to hold out. An item is a listed pair's key, or else a position in PairSet::rows.
#pragma once

#include "pairs/pair_set.hpp"

namespace pvcore {

constexpr Index kFolds = 5;
/// The fewest people or pairs in a fold that can give both classes of pairs.
constexpr Index kUnitsPerFold = 2;

/// The items of a fold, and those of the other folds.
struct Sides {
  std::vector<Index> train, test;
};

/// Where listed people hang together too closely, only their samples or pairs can be kept apart.
enum class Apart { kPeople, kAsFarAsPossible };

bool has_both_classes(const PairSet& pairs, const std::vector<Index>& items);

/// Those of `n_folds` folds that have both classes of pairs on both sides.
std::vector<Sides> divide(const Dataset& data, Index n_folds, std::uint32_t seed, Apart apart);

struct Split {
  Dataset train, test;
};

/// How much there is to validate on: identities with two samples, or listed pairs of the rarer
/// class.
Index n_validation_units(const PairSet& pairs);

/// The people who were seen twice or, of listed pairs, those in a same pair.
Index n_people_with_same_pair(const Dataset& data);

/// Up to `count` splits that each hold out another fifth of the people, with both classes of pairs
/// on both sides; none if there is no such split.
std::vector<Split> hold_out(const Dataset& data, Index count, std::uint32_t seed);

/// Throws the reason why hold_out found no split.
[[noreturn]] void refuse_early_stopping(const PairSet& pairs);

}  // namespace pvcore
