// Whitening without an eigendecomposition, at a sixth of its cost.
#pragma once

#include <optional>

#include "linalg/dense.hpp"
#include "pvcore/execution.hpp"

namespace pvcore {

/// The lower triangular W with W S W' = I, if that shows every eigenvalue of S to exceed `floor`.
std::optional<Mat> inverse_cholesky(const MatView& symmetric, double floor,
                                    const Execution& execution);

}  // namespace pvcore
