// The rows that a fit uses: none that is wild, and no more than time and memory allow.
#pragma once

#include "choice/crowd.hpp"

namespace pvcore {

/// The data with their labels numbered by first appearance, so that how a caller numbers people and
/// cameras changes nothing; and without same pairs of one sample twice.
Crowd crowd_of(const Dataset& data);

std::vector<bool> wild_or_zero(Samples samples);

Crowd for_the_refit(const Dataset& data, std::uint32_t seed, const Execution& execution);
Crowd for_the_choice(const Crowd& everybody, std::uint32_t seed);

void check_privileged(Samples privileged, const Dataset& data);

}  // namespace pvcore
