// Races candidates over folds, and takes the best sum if it clearly beats a baseline.
#pragma once

#include "choice/sums.hpp"

namespace pvcore {

struct Rules {
  Index baseline;
  bool may_keep_baseline;  ///< Otherwise it is only shown beside the others.
  Index max_members;
  std::optional<double> far;
};

/// Every candidate's scores on people whom its fit did not see.
struct Race {
  ScoresByCandidate scores;
  std::shared_ptr<const HeldOut> leading;   ///< All, on the folds after which losers were dropped.
  std::shared_ptr<const HeldOut> finished;  ///< The others and the baseline, on all the folds.
};

Race race(Fitter& fitter, const std::vector<Fold>& folds, const Rules& rules);

struct Selection {
  /// The best sum with privileged features, against the choice without them.
  struct PrivilegedGain {
    Sum informed, uninformed;
    Vec gains;  ///< In each owner's quality, under sums that the other folds chose.
  };

  Sum weights;  ///< They add up to 1.
  std::string reason;
  std::optional<PrivilegedGain> privileged = {};
};

/// Privileged features are used only if they gain on people who had no say in the choice.
Selection select_sum(const HeldOut& finished, const Fitter& fitter, const Rules& rules);

}  // namespace pvcore
