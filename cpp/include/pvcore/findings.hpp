// What a user should hear of a fit or a threshold. Each list is empty if all is well. Python gives
// these texts as warnings.
#pragma once

#include "pvcore/input_checks.hpp"

namespace pvcore {

/// Names the rows at fault or, given `listed`, the pairs that hold them; and the columns, by their
/// names if there are any.
std::vector<std::string> training_warnings(const TrainingProblems& problems,
                                           Span<const IndexPair> listed = {},
                                           const std::vector<std::string>& columns = {});

/// Whether the features of a fitted LADF were too small for its `C`.
std::vector<std::string> scale_warnings(const Model& model, double C);

/// Whether the people were too few to show this rate. Its threshold is then strict.
std::vector<std::string> rate_warnings(const Calibration& calibration, double far);

}  // namespace pvcore
