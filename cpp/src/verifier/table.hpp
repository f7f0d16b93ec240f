// What `fit_verifier` tries.
#pragma once

#include "choice/candidate.hpp"

namespace pvcore {

/// The raw cosine, and then the candidates that the options allow, simplest first.
std::vector<CandidateModel> candidates_for(const Crowd& crowd, const VerifierOptions& options,
                                           const Execution& execution);

}  // namespace pvcore
