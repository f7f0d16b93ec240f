// The features that candidates start from.
#pragma once

#include "choice/candidate.hpp"

namespace pvcore {

using OriginPtr = std::shared_ptr<const FeatureOrigin>;

/// Centring and a projection, fitted without labels.
FeatureMap principal_axes(Samples table, std::optional<Index> count, const Execution& execution);

/// Those that were given, or else all the columns as one.
std::vector<ColumnGroup> descriptors_or_all(const std::vector<ColumnGroup>& given, Index width);

OriginPtr as_they_are(const ColumnGroup& descriptor, Index width);

/// The leading `count` components of a descriptor whose columns are first divided by their `units`,
/// if there are any.
OriginPtr projected(const ColumnGroup& descriptor, const Crowd& crowd, std::optional<Index> count,
                    const RowVec& units, const Execution& execution);

/// The columns' standard deviations, if they seem to be in different units; otherwise none.
RowVec uneven_units(const ColumnGroup& descriptor, const Crowd& crowd);

}  // namespace pvcore
