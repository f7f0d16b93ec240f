// Where every closed-form learner gets its statistics.
#pragma once

#include "pairs/scatter.hpp"
#include "pvcore/sufficient_statistics.hpp"

namespace pvcore {

/// Those of the population that the data stand for, or else their own. Only the `wanted` matrices
/// are sure to be there. With `unit_length`, each sample is first divided by its length. Listed
/// pairs count no people, and count a sample once for each pair that it is in.
SufficientStatistics statistics_to_fit(const Dataset& data, const std::vector<Moment>& wanted,
                                       bool unit_length, const Execution& execution);

}  // namespace pvcore
