// Re-ranking by reciprocal neighbours, after Zhong, Zheng, Cao and Li (2017). Two samples of one
// person tend to have the same neighbours, so the overlap of their neighbourhoods is added to their
// score. It pays where people have several samples each. Where the gallery's labels show that most
// samples are their person's only one, the plain scores stand.
//
// The queries are neighbours too, so a query's result depends on the others in the call. Memory
// grows in proportion to the samples. A gallery re-ranks with SearchOptions::rerank.
#pragma once

#include "pvcore/gallery.hpp"
#include "pvcore/retrieval.hpp"

namespace pvcore {

/// `rank_queries` by the re-ranked scores. Items of a negative identity are nobody's neighbours.
std::vector<QueryOutcome> rank_queries_reranked(const Model& model, Samples queries,
                                                Samples gallery, const RetrievalLabels& labels,
                                                const Execution& execution = {});

}  // namespace pvcore
