// The best people for each query, and re-ranking.
#pragma once

#include "gallery/live_state.hpp"
#include "gallery/search.hpp"

namespace pvcore {

/// Gallery::best_people. Those who have no sample of the standing `least` come last, with a score
/// of minus infinity.
std::vector<Candidate> best_people_of(const Roster& roster, Samples queries, Index k,
                                      Standing least, const Execution& execution);

/// Re-ranks what a plain search has found, after Zhong, Zheng, Cao and Li (2017).
void rerank(const GalleryState& state, Samples queries, const Excluded& is_excluded,
            SearchResult& result, const Execution& execution);

}  // namespace pvcore
