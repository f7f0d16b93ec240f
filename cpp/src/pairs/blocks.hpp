// Blocks of people: small sets of pairs that stand in for a large one.
#pragma once

#include "pairs/pair_set.hpp"

namespace pvcore {

/// At most about `size` samples, with both classes of pairs, or all if they are no more. It serves
/// for means, scales and held-out scores, at a cost that does not grow with the data.
Dataset bounded_sample(const Dataset& data, Index size, std::uint64_t seed);

/// The first kStandInSamples in `sampling_order`. Smaller sets stay as they are, and so do listed
/// pairs and pairs within groups.
Dataset stand_in(const Dataset& data);
/// Subsets that are each quick to sweep, and together are a fair stand-in for the whole; or the
/// whole alone, if that is quick enough.
std::vector<Dataset> manageable_parts(const Dataset& data, std::uint64_t seed);

/// Every pair within random groups of people, at most `max_pairs` of them. None is listed, so they
/// take no memory and are swept by matrix products. Not for listed pairs.
std::unique_ptr<PairSet> pairs_within_groups(const PairSet& pairs, Index max_pairs,
                                             std::uint64_t seed);

/// Beyond this many, sampled pairs are slower to train on as a list than all pairs are in tiles.
constexpr Index kMaxListedPairs = 500'000;

/// An endless supply of blocks. Each pass deals every sample into one block, which has all the
/// pairs among its own. A person's samples stay together in short runs, so that same pairs survive.
/// Listed pairs are dealt one by one. A set that is small enough is its own only block.
class BlockStream {
 public:
  struct Block {
    const PairSet& pairs;
    /// A sum over a class's pairs in the block, times this, estimates its sum over the whole set.
    double same_factor, different_factor;
  };

  /// `pairs` must outlive the stream.
  BlockStream(const PairSet& pairs, std::uint64_t seed) : pairs_(pairs), seed_(seed) {}

  /// Valid until the next call.
  Block next();
  static Index blocks_per_pass(const PairSet& pairs);

 private:
  void deal();

  const PairSet& pairs_;
  std::uint64_t seed_;
  std::vector<std::unique_ptr<const PairSet>> blocks_;
  std::size_t next_ = 0;
  double same_factor_ = 0, different_factor_ = 0;
};

/// The pairs among the samples at some positions in rows() or, if listed, those with some keys.
std::unique_ptr<PairSet> subset(const PairSet& pairs, const std::vector<Index>& items);

}  // namespace pvcore
