// Each sample's nearest neighbours, and what re-ranking makes of them.
#pragma once

#include "base/top_k.hpp"
#include "gallery/search_index.hpp"

namespace pvcore {

/// An index of these rows of a source. Each has the key `first_key` + its row.
SearchIndex index_of(const Encoder& encoder, const Source& source, const std::vector<Index>& rows,
                     Index first_key, const Execution& execution);

/// For each sample, the others that score highest against it, best first.
struct NeighbourLists {
  std::vector<Index> keys;  ///< Ascending.
  std::vector<std::vector<Ranked>> lists;
};

NeighbourLists neighbours_within(const SearchIndex& index, const Execution& execution);
/// Those among the samples of both indexes. The queries' keys must be above the items'.
NeighbourLists neighbours_among(NeighbourLists within_items, const SearchIndex& items,
                                const SearchIndex& queries, const Execution& execution);

/// A sample's neighbourhood is a distribution over the samples. The overlap of two, p and q, is the
/// sum of sqrt(p q): 1 if they are the same, and 0 if they share no sample.
class Neighbourhoods {
 public:
  /// The first `n_items` of the samples are those to be ranked.
  Neighbourhoods(NeighbourLists neighbours, Index n_items, const Execution& execution);

  /// The keys of the items whose neighbourhoods overlap that of the sample with this key, and what
  /// that adds to their scores. `scratch` is for one thread's calls to share, and starts empty.
  std::vector<Ranked> bonuses(Index key, std::vector<double>& scratch) const;

 private:
  std::vector<Index> keys_;
  std::vector<std::vector<Ranked>> members_;  // of each neighbourhood, with sqrt(p)
  std::vector<std::vector<Ranked>> holders_;  // its transpose, for the items alone
  double weight_;
};

}  // namespace pvcore
