// `evaluate`, for callers that need more of the scores than a ROC keeps.
#pragma once

#include "pairs/pair_set.hpp"
#include "pvcore/scoring.hpp"

namespace pvcore {

/// Is told of each set of pairs that is about to be scored, and gives a visitor for their scores.
using Observer = std::function<Visitor(const PairSet&)>;

/// Listed pairs are not shown to the observer.
Roc evaluate_observed(const Model& model, const Dataset& data, const Execution& execution,
                      Index max_scores, const Observer& observer);

}  // namespace pvcore
