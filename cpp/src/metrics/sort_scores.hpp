// On millions of scores, sorting is nearly all of a ROC's cost. This radix sort is several times as
// fast as std::sort. Python sorts with NumPy's vectorised one, which is faster still.
#pragma once

#include <cstdint>
#include <vector>

#include "pvcore/matrix.hpp"

namespace pvcore {

/// Ascending. No score may be NaN.
void sort_scores(std::vector<double>& scores);

struct ScoresByClass {
  std::vector<double> genuine, impostor;
};

/// `same` has an entry for each score.
ScoresByClass split_scores(Span<const double> scores, Span<const std::uint8_t> same);

}  // namespace pvcore
