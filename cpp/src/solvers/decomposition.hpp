// SMO for more variables than its cache has rows for, by decomposition (Joachims, 1999; on
// ThunderSVM's scale, Wen et al., JMLR 2018). Plain SMO would compute two whole kernel rows for every
// step. Here it takes many steps within a small subproblem, whose kernel is cached whole, and then
// one row for each variable that has moved brings the other gradients up to date, on all threads.
#pragma once

#include "solvers/smo.hpp"

namespace pvcore {

/// As solve_smo.
template <class T>
Index solve_by_decomposition(KernelRows<T>& kernel, std::vector<SmoVariable>& variables,
                             const SmoOptions& options, Buffer<T>& cache_storage,
                             const Execution& execution);

}  // namespace pvcore
