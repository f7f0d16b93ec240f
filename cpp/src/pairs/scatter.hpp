// Covariance and scatter matrices, streamed from the samples.
#pragma once

#include <vector>

#include "pairs/centred_samples.hpp"

namespace pvcore {

enum class Moment {
  kCovariance,  ///< The mean of x x', weighted as the samples' mean is.
  kSame,        ///< S+, the mean of (x - y)(x - y)' over same pairs.
  kDifferent,   ///< S-, that over different pairs.
};

/// One matrix for each of `wanted`. Given identities, they share one product of the samples.
std::vector<Mat> second_moments(const PairSet& pairs, const CentredSamples& samples,
                                const std::vector<Moment>& wanted, const Execution& execution);

}  // namespace pvcore
