// What the metric learners share.
#pragma once

#include "linalg/dense.hpp"
#include "pvcore/dataset.hpp"
#include "pvcore/model.hpp"

namespace pvcore {

/// -|L (x - y)|^2, with a first threshold.
Model metric_model(const RowVec& mean, const Mat& factor, const Dataset& data,
                   const Execution& execution);

/// The model, with the threshold of the least balanced error on its own training pairs or,
/// where they are many, on a fixed sample of them.
Model with_first_threshold(Model model, const Dataset& data, const Execution& execution);

}  // namespace pvcore
