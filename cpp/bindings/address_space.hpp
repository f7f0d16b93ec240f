// Under a limit on the address space (ulimit -v), OpenBLAS and OpenMP spin or end the process when
// they are refused memory. So we look for room before they ask.
#pragma once

#include <cstddef>

#include "pvcore/execution.hpp"

namespace pvcore::bindings {

constexpr std::size_t kMegabyte = 1 << 20;

/// Whether the limit allows this many more bytes. Always true without a limit.
bool has_address_space(std::size_t size);

/// Under a limit, starts the call's threads before it takes their room, or lowers their number.
void start_threads_within_limit(Execution& execution);

}  // namespace pvcore::bindings
