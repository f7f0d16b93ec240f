// Labelled data, and the folds and bounded samples of its people. A sample is known by its position
// in the PairSet, so a fold serves for any features of the same samples. hold_out.hpp defines
// items.
#pragma once

#include <optional>

#include "base/lists.hpp"
#include "pairs/hold_out.hpp"
#include "pairs/people.hpp"

namespace pvcore {

/// Pairs among a few samples, same pairs first.
struct PairSample {
  std::vector<Index> positions;
  std::vector<IndexPair> index;  ///< Places in `positions`.
  Index n_same = 0;
};

/// Items to train on, and pairs of other people. A refit on everybody has none of those.
struct Fold {
  std::vector<Index> train;
  PairSample held_out;
  PairSample reference;  ///< Different pairs of the training people, to fix the scale of scores.
};

/// Its order depends on each value and the seed alone, so two lists agree on what they share.
std::vector<Index> shuffled(std::vector<Index> values, std::uint64_t seed);

struct Crowd {
  explicit Crowd(Dataset labelled) : data(std::move(labelled)), people(people_in(data)) {}

  const PairSet& pairs() const { return data.pairs(); }
  Index n_samples() const { return static_cast<Index>(pairs().rows().size()); }
  Index n_items() const { return pairs().is_listed() ? pairs().size() : n_samples(); }
  std::vector<Index> items() const { return first_numbers(n_items()); }
  /// The person in a sample, or the first in a pair.
  Index owner(Index item) const;
  Crowd part(const std::vector<Index>& items) const;

  /// At most `count`, ascending: several samples each of many people, or pairs of both classes.
  std::vector<Index> some_of(std::vector<Index> items, Index count, std::uint64_t seed) const;
  /// The pairs of some items: all, or about as many as `n_samples` samples give.
  PairSample pairs_among(const std::vector<Index>& items, Index n_samples,
                         std::uint64_t seed) const;

  Fold fold_of(std::vector<Index> train, PairSample held_out = {}) const;
  /// Each holds out the pairs of at most `n_held_out` samples. None if the people are too few.
  std::vector<Fold> folds(Index n_splits, std::uint32_t seed,
                          std::optional<Index> n_held_out = {}) const;
  /// The same for a learner that cannot do without. It throws, and suggests the `remedy`.
  std::vector<Fold> required_folds(Index n_splits, std::uint32_t seed, const char* remedy) const;
  /// The first two folds if they hold out `enough` people, and otherwise all.
  Span<const Fold> leading(const std::vector<Fold>& folds, Index enough) const;
  Index n_held_out_people(Span<const Fold> folds) const;

  Dataset data;
  Groups people;  ///< Of each position.
};

}  // namespace pvcore
