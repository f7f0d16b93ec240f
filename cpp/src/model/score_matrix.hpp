// Every score between two sets of encoded samples.
#pragma once

#include "model/batches.hpp"

namespace pvcore {

/// Both sets must be encoded about one origin, and the queries with `left`.
void fill_scores(const Encoder& encoder, const PairForm& queries, const PairForm& gallery,
                 MatRef out, const Execution& execution, bool upper = false);

/// Each sample against itself and the later ones. The entries below the diagonal are not set.
Mat upper_scores(const Model& model, Samples samples, const Execution& execution);

}  // namespace pvcore
