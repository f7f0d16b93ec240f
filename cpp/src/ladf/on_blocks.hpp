// LADF in the primal, on blocks of people.
#pragma once

#include "ladf/problem.hpp"
#include "solvers/block_descent.hpp"

namespace pvcore {

/// The class weights in `options` are those for `data`. `execution` must outlive the result.
BlockDescent ladf_on_blocks(const Dataset& data, const std::optional<Model>& prior_model,
                            const LadfOptions& options, const Execution& execution);

}  // namespace pvcore
