// Error rates from each person's errors.
#pragma once

#include <unordered_map>

#include "pvcore/error_rates.hpp"

namespace pvcore {

/// How often one of a person's samples is in a pair, and in one decided wrongly: [different, same].
struct Tally {
  double pairs[2] = {}, errors[2] = {};
};

using Tallies = std::unordered_map<Index, Tally>;  ///< By person.

ErrorRates rates_among(const Tallies& people);

}  // namespace pvcore
