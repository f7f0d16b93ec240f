// Thresholds from a collection's own groups: the pairs between groups stand in for different pairs.
#pragma once

#include "metrics/rate_curve.hpp"
#include "pairs/groups.hpp"

namespace pvcore {

class GroupTrials {
 public:
  /// `cameras` may be empty. The arguments must outlive this.
  GroupTrials(Samples samples, const Groups& groups, Span<const Index> cameras);

  /// Scores the pairs among at most `n_rows` samples of these groups, the first groups first.
  void score(const Model& model, Span<const Index> groups, Index n_rows,
             const Execution& execution);

  /// The target must have a rate. `leak` is the share of the links, if the models learned from any,
  /// that lie between groups. There is no decision without a pair between groups.
  std::optional<Decision> decision(const Target& target, double leak) const;

 private:
  Samples samples_;
  const Groups& groups_;
  Members members_;
  Span<const Index> cameras_;
  std::vector<double> within_, between_, selves_;
  std::vector<IndexPair> owners_;  ///< The groups of each of `between_`.
  Index n_pairs_of_groups_ = 0;
};

}  // namespace pvcore
