// Covariances within and between people, shrunk toward multiples of the identity.
//
// Where both are such multiples, PLDA on vectors of unit length ranks as the raw cosine does, and
// KISSME's metric is the Euclidean one. So a learner that starts here starts at the score that its
// user has, and leaves it as people are added. With K people who have a same pair, it keeps
//   0.6 K / (K + 300)  of W = S+ / 2,
//   0.9 K / (K + 60)   of B = (S- - S+) / 2, clipped to semidefinite, and of the mean.
// The rest of each matrix is spread evenly, at the same trace. `evidence` multiplies the odds of
// the share of W: strong nuisance in a few directions deserves more trust than a network's does.
// Below 1 it multiplies those of B too.
#pragma once

#include <optional>

#include "learners/scatters.hpp"
#include "pvcore/model.hpp"

namespace pvcore {

/// Narrower features are no embedding: their angle says little, and few people fix their
/// covariances. So the learners do not shrink them.
constexpr Index kLeastShrunkWidth = 8;

class ShrunkScatters {
 public:
  enum class Score {
    kLikelihoodRatio,  ///< PLDA's, on the samples at unit length.
    kDistance,         ///< KISSME's, on the samples as they are.
  };

  ShrunkScatters(const Dataset& data, Score score, const Execution& execution);
  /// For a likelihood ratio, the scatters are those of samples at unit length.
  ShrunkScatters(Scatters scatters, Score score, const Execution& execution);

  /// It has no threshold.
  Model model(double evidence, const Execution& execution) const;

 private:
  Score score_;
  Scatters scatters_;
  Mat between_;  ///< 2 B
};

/// The evidence with which held-out people do best: 1, unless another is clearly better.
double held_out_evidence(const Dataset& data, ShrunkScatters::Score score, std::uint32_t seed,
                         const Execution& execution);

}  // namespace pvcore
