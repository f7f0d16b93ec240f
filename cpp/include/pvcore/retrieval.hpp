// Ranking metrics. A true match ranks after every non-match that ties with it.
#pragma once

#include <vector>

#include "pvcore/model.hpp"

namespace pvcore {

/// With cameras, gallery items of a query's identity and camera are ignored, as are all items of a
/// negative identity.
struct RetrievalLabels {
  Span<const Index> query_ids;
  Span<const Index> gallery_ids;
  Span<const Index> query_cameras;
  Span<const Index> gallery_cameras;
  /// The queries are the gallery's items, in the same order, and each ignores itself.
  bool leave_one_out = false;
};

/// How well one query's true matches were ranked.
struct QueryOutcome {
  Index first_rank = -1;  ///< Of the best true match, from 0; -1 if the query has none.
  double average_precision = 0;
  double trapezoid_precision = 0;  ///< Market-1501's form of average precision.
};

/// From a row of scores for each query.
std::vector<QueryOutcome> rank_queries(Samples scores, const RetrievalLabels& labels,
                                       const Execution& execution = {});

/// The same from a model, a band of queries at a time.
std::vector<QueryOutcome> rank_queries(const Model& model, Samples queries, Samples gallery,
                                       const RetrievalLabels& labels,
                                       const Execution& execution = {});

}  // namespace pvcore
