// Who each sample shows, in either form of labelled data.
#pragma once

#include "pairs/pair_set.hpp"

namespace pvcore {

/// The person in each of data.pairs().rows(). Among listed pairs, equal samples and those that a
/// chain of same pairs joins are one person.
Groups people_in(const Dataset& data);

/// The same for some rows of the table, which come in the order of data.pairs().rows().
Groups people_among(const Dataset& data, const std::vector<Index>& rows);

}  // namespace pvcore
