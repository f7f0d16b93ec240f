// Every score between two sets of expanded samples.
#pragma once

#include "model/expansion.hpp"

namespace pvcore {

/// Both sets must be expanded about one origin, and the queries with `left`.
void fill_scores(const Expansion& expansion, const PairForm& queries, const PairForm& gallery,
                 MatRef out, const Execution& execution);

}  // namespace pvcore
