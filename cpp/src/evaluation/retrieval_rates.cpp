// From each query's outcome to rates over all of them.
#include <limits>
#include <numeric>

#include "base/checks.hpp"
#include "pvcore/retrieval.hpp"

namespace pvcore {

RetrievalSummary summarise(const std::vector<QueryOutcome>& outcomes, Index max_rank,
                           bool trapezoid) {
  require(max_rank >= 0, "max_rank must not be negative, but is ", max_rank);
  RetrievalSummary summary{std::vector<double>(max_rank)};
  for (const QueryOutcome& query : outcomes) {
    summary.n_dropped += query.first_rank < 0;
    if (query.first_rank >= 0 && query.first_rank < max_rank) ++summary.cmc[query.first_rank];
    summary.mean_ap += trapezoid ? query.trapezoid_precision : query.average_precision;
  }
  const auto n_kept = static_cast<double>(length(outcomes) - summary.n_dropped);
  std::partial_sum(summary.cmc.begin(), summary.cmc.end(), summary.cmc.begin());
  for (double& count : summary.cmc) count /= n_kept;
  summary.mean_ap /= n_kept;
  return summary;
}

double identification_rate(Samples scores, Span<const Index> query_ids,
                           Span<const Index> gallery_ids, double fpir, const Execution& execution) {
  require(fpir >= 0 && fpir <= 1, "fpir must be from 0 to 1, not ", fpir);
  const auto outcomes = rank_queries(scores, {query_ids, gallery_ids, {}, {}}, execution);
  std::vector<double> members, strangers, named_rightly, row(scores.cols());
  for (Index i = 0; i < scores.rows(); ++i) {
    scores.copy_row(i, row.data());
    double best = -std::numeric_limits<double>::infinity();
    for (Index j = 0; j < scores.cols(); ++j) {
      if (gallery_ids[j] >= 0) best = std::max(best, row[j]);
    }
    (outcomes[i].first_rank < 0 ? strangers : members).push_back(best);
    if (outcomes[i].first_rank == 0) named_rightly.push_back(best);
  }
  require(!members.empty() && !strangers.empty(), "An open-set rate needs queries both of people ",
          "in the gallery and of strangers, but ", members.size(), " of the ", scores.rows(),
          " queries are in the gallery");
  const double threshold = Roc(members, strangers).at_far(fpir).threshold;
  const auto n_found = std::count_if(named_rightly.begin(), named_rightly.end(),
                                     [&](double score) { return score > threshold; });
  return static_cast<double>(n_found) / static_cast<double>(members.size());
}

}  // namespace pvcore
