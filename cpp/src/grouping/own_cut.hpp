// Where to cut, from the collection alone.
#pragma once

#include "pvcore/model.hpp"

namespace pvcore {

/// Near-duplicates, as of a burst of photos, are closer than this share of the usual distance.
/// Other pictures or recordings of one person lie at 0.25 to 0.5 of it.
constexpr double kNearDuplicate = 0.1;

/// The score to cut at, for one row or more. If no groups stand out, only copies are above it.
/// `earlier` is empty, or as KnownGroups::groups. It only says which rows to
/// look at, so that the time follows the new rows times all of them.
double own_cut(const Model& model, Samples samples, Span<const Index> rows,
               Span<const Index> earlier, const Execution& execution);

/// At most `count` of the rows, ascending. Files tend to keep a person's samples close together, so
/// it takes runs of rows, which keep more of the repeats than single rows would.
std::vector<Index> runs_among(Span<const Index> rows, Index count, std::uint64_t seed);

}  // namespace pvcore
