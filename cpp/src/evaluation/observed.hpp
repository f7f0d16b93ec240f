// Walks over a model's scores, for callers that need more of them than a ROC keeps.
#pragma once

#include "pairs/pair_set.hpp"
#include "pvcore/retrieval.hpp"
#include "pvcore/scoring.hpp"

namespace pvcore {

/// Shows `visit` the scores of all the pairs.
void for_each_run(const Model& model, Samples samples, const PairSet& pairs,
                  const Execution& execution, const Visitor& visit);

/// Calls visit(query, its scores against the gallery, worker), from several threads.
void for_each_query(const Model& model, Samples queries, Samples gallery,
                    const Execution& execution,
                    const std::function<void(Index, double*, int)>& visit);

/// Is told of each set of pairs that is about to be scored, and gives a visitor for their scores.
using Observer = std::function<Visitor(const PairSet&)>;

/// Listed pairs are not shown to the observer.
Roc evaluate_observed(const Model& model, const Dataset& data, const Execution& execution,
                      Index max_scores, const Observer& observer);

}  // namespace pvcore
