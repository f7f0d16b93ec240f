// A radix sort: on millions of scores, sorting is nearly all of a ROC's cost.
#pragma once

#include <vector>

namespace pvcore {

/// Ascending. No score may be NaN.
void sort_scores(std::vector<double>& scores);

}  // namespace pvcore
