// Average linkage without a matrix of scores.
#pragma once

#include "grouping/partition.hpp"
#include "pvcore/model.hpp"

namespace pvcore {

/// Links these rows of `samples`, as far as `partition` allows, and records the joins in it.
///
/// Rows with equal `starts` begin as one group; with no `starts`, each begins alone. Two groups
/// join if their mean score is above cuts[h - 1], where h is the harmonic mean of their sizes,
/// rounded. The last cut serves for any larger h, and the cuts must not ascend. Groups that have a
/// number are not compared with each other.
void link_groups(const Model& model, Samples samples, Span<const Index> rows,
                 Span<const Index> starts, const std::vector<double>& cuts, Partition& partition,
                 const Execution& execution);

}  // namespace pvcore
