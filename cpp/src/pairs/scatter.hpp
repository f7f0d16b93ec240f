// Covariance and scatter matrices, streamed from the samples.
#pragma once

#include <vector>

#include "pairs/centred_samples.hpp"

namespace pvcore {

enum class Moment {
  kScatter,    ///< The sum of x x', weighted as the samples' mean is.
  kSame,       ///< The sum of (x - y)(x - y)' over same pairs, whose mean is S+.
  kDifferent,  ///< That over different pairs, whose mean is S-.
};

/// One matrix for each of `wanted`. Given identities, they share one product of the samples.
std::vector<Mat> scatter_sums(const PairSet& pairs, const CentredSamples& samples,
                              const std::vector<Moment>& wanted, const Execution& execution);

}  // namespace pvcore
