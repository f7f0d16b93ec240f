// The held-out pairs of several folds, and the quality of any sum of candidates on them.
//
// Millions of pairs are thinned once. The different pairs that some candidate scores highly are
// all kept, and an even sample stands in for the rest. So low FARs stay exact, and a sum is judged
// in a millisecond or two.
#pragma once

#include "choice/fitter.hpp"

namespace pvcore {

class HeldOut {
 public:
  /// The same pairs by rising score, and for each different pair how many of them it reaches.
  struct Ranking {
    std::vector<Index> same, reach;

    /// For each same pair, the FAR of the highest threshold that accepts it. `weights` has an entry
    /// for each kept pair.
    Vec far(const Vec& weights) const;
  };

  /// For the `entrants`, which have scores on at least these folds. The quality aims at `far`.
  HeldOut(const Crowd& crowd, Span<const Fold> folds, const ScoresByCandidate& scores,
          std::vector<Index> entrants, std::optional<double> far);

  Ranking ranking(const Sum& sum) const;
  /// What every choice goes by, for each owner: their mean TAR over a logarithmic axis of FARs.
  Vec qualities(const Sum& sum) const { return qualities_at(ranking(sum).far(weights)); }
  Vec qualities_at(const Vec& far) const;
  /// The factors that give each member its weight, when their different pairs' scores have one
  /// deviation. Learners fit their own pairs to different degrees, so only held-out ones show that.
  Sum factors(Sum weighted) const;

  Span<const Fold> folds;
  std::vector<Index> entrants;
  Index n_same = 0, n_different = 0;  ///< Before thinning.
  std::array<double, 2> far_range;

  /// For each kept pair, same pairs first: the people in it, and how many pairs it stands for.
  std::vector<IndexPair> people;
  Vec weights;
  /// Whose each kept same pair is. Owners are the people with one, numbered from 0.
  Groups owners;
  std::vector<Index> fold_of_owner;  ///< The first that holds them out.

 private:
  std::map<Index, Eigen::VectorXf> values_;  // of the kept pairs
  std::map<Index, double> deviations_;
};

}  // namespace pvcore
