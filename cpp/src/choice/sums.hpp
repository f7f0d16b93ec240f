// The best candidate, or weighted sum of a few, on held-out people.
//
// A sum starts as the best candidate. Each round adds the one that helps most, which may be in it
// already (forward selection with replacement: Caruana et al., 2004). A member's weight is its
// share of the rounds. Such coarse weights overfit far less than fitted ones.
#pragma once

#include "choice/held_out.hpp"

namespace pvcore {

/// It remembers the quality of each sum, so that choices by different people share the work.
class Sums {
 public:
  Sums(const HeldOut& held_out, const Fitter& fitter) : held_out_(held_out), fitter_(fitter) {}

  /// The weights, largest first, with the highest mean quality.
  Sum best(const std::vector<Index>& among, Index max_members);

  /// Each owner's quality under the sum that the other folds' people choose. The best of many sums
  /// looks better than it is on the people who chose it, but not on others.
  Vec nested_qualities(const std::vector<Index>& among, Index max_members);

 private:
  using Picks = std::vector<Index>;  // Ascending. A candidate weighs as often as it occurs.

  Picks best_picks(const std::vector<Index>& among, Index max_members, Index without_fold);
  Picks forward(const std::vector<Index>& among, Index max_members, Index without_fold);
  double quality(const Picks& picks, Index without_fold) const;

  const HeldOut& held_out_;
  const Fitter& fitter_;
  std::map<Picks, Vec> qualities_;
};

/// Those of the candidates that have a trait, or that lack it.
std::vector<Index> those_with(Action::Trait trait, bool wanted, std::vector<Index> among,
                              const std::vector<CandidateModel>& candidates);

}  // namespace pvcore
