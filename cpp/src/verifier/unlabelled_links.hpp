// Near neighbours in place of same pairs. Many show one person. The rest differ in what tells
// people apart least, so they too show what a score should ignore.
#pragma once

#include "linalg/dense.hpp"
#include "pvcore/model.hpp"

namespace pvcore {

constexpr Index kLinkedNeighbours = 8;  ///< On training people, 3 gained less and 16 no more.

/// The pairs of rows that are among each other's nearest. They are of different cameras, if there
/// are any, and are no near-duplicates.
std::vector<IndexPair> mutual_neighbours(const Mat& points, Span<const Index> cameras,
                                         const Execution& execution);

/// The number of people that these links are worth: m rows that are all linked count as one.
double people_behind(const std::vector<IndexPair>& links, Index n_rows);

/// Shrunk PLDA, from the rows of `unit` that are `used` and the links among those.
Model plda_of_links(const Mat& unit, const std::vector<IndexPair>& links,
                    const std::vector<bool>& used, double n_people, const Execution& execution);

}  // namespace pvcore
