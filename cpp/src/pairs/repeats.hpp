// A sample always matches its own copy, so copies say nothing of how a person's samples differ.
#pragma once

#include "pvcore/dataset.hpp"

namespace pvcore {

/// Orders single samples by their values.
bool row_precedes(Samples first, Samples second);
bool are_equal_rows(Samples samples, IndexPair rows);

/// Ascending: all rows but those that equal an earlier one of their identity.
std::vector<Index> rows_without_repeats(Samples samples, Span<const Index> identities);

/// A Dataset keeps its repeats if they are its only same pairs, so that a fit still gives a model.
/// No rate may be stated from those.
void refuse_repeats(const Dataset& data);

}  // namespace pvcore
