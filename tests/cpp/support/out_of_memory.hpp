// Makes allocations fail: those of operator new and, on Linux, Eigen's calls of malloc.
#pragma once

#include <functional>

namespace pvcore::testing {

/// Runs `call` with memory for only `n_allocations` on this thread. True if it threw
/// std::bad_alloc.
bool runs_out_of_memory(long n_allocations, const std::function<void()>& call);

}  // namespace pvcore::testing
