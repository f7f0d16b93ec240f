// Whole fits side by side, which keeps the cores busier than the loops within one fit do.
#pragma once

#include "base/parallel.hpp"

namespace pvcore {

/// Runs body(job, its share of `execution`) for each job. The calling thread polls meanwhile, and
/// rethrows the first exception once the other jobs have stopped.
void side_by_side(Index n_jobs, const Execution& execution,
                  const std::function<void(Index, const Execution&)>& body);

}  // namespace pvcore
