// What `fit_verifier` tries.
#pragma once

#include "choice/candidate.hpp"

namespace pvcore {

inline bool pins_learner(const VerifierOptions& options) {
  return options.learner != LearnerKind::kAny || !options.own_learners.empty();
}

/// The raw cosine, and then the candidates that the options allow, simplest first.
std::vector<CandidateModel> candidates_for(const Crowd& crowd, const VerifierOptions& options,
                                           const Execution& execution);

}  // namespace pvcore
