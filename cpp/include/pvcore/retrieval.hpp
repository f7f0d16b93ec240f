// Ranking metrics. A true match ranks after every non-match that ties with it.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "pvcore/scoring.hpp"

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

/// Samples that equal another of their identity, in float if either table is.
struct Repeats {
  /// For each gallery item, whether it repeats an earlier one.
  std::vector<bool> in_gallery;
  /// For each query, the first gallery item that equals it, or -1.
  std::vector<Index> of_query;
  /// How many of them would otherwise have counted as matches.
  Index count = 0;
};

Repeats find_repeats(Samples queries, Samples gallery, const RetrievalLabels& labels);

/// Refuses cameras that the two sides seem to spell differently, such as "1" and "c01".
void check_camera_names(const std::set<std::string>& of_queries,
                        const std::set<std::string>& of_gallery);

/// From a row of scores for each query.
std::vector<QueryOutcome> rank_queries(Samples scores, const RetrievalLabels& labels,
                                       const Execution& execution = {});

/// The same from a model, a band of queries at a time. The `Repeats` are no matches.
std::vector<QueryOutcome> rank_queries(const Model& model, Samples queries, Samples gallery,
                                       const RetrievalLabels& labels,
                                       const Execution& execution = {});

/// Means over the queries that have a true match; NaN if none has.
struct RetrievalSummary {
  std::vector<double> cmc;  ///< cmc[k] is the share with a true match among their first k + 1.
  double mean_ap = 0;
  Index n_dropped = 0;  ///< The queries without one.
};

RetrievalSummary summarise(const std::vector<QueryOutcome>& outcomes, Index max_rank,
                           bool trapezoid = false);

/// The open-set detection and identification rate. Queries whose identity is not in the gallery are
/// strangers, and the threshold lets at most `fpir` of their best scores pass. The rate is the
/// share of the other queries whose best item is a true match, and passes it.
double identification_rate(Samples scores, Span<const Index> query_ids,
                           Span<const Index> gallery_ids, double fpir,
                           const Execution& execution = {});

/// The ROC of every query against every gallery item. With cameras, only pairs across cameras
/// count. The `Repeats` do not. Beyond `max_scores` pairs, the different ones are sampled.
Roc evaluate_between(const Model& model, Samples queries, Samples gallery,
                     const RetrievalLabels& labels, const Execution& execution = {},
                     Index max_scores = kMaxScores);

}  // namespace pvcore
