// Watches malloc, which serves both operator new and Eigen.
#pragma once

#include <cstddef>
#include <functional>

namespace pvcore::testing {

struct Allocations {
  std::size_t count = 0;
  std::size_t largest = 0;
};

/// It takes AddressSanitizer or glibc.
bool can_watch_allocations();

/// What `call` allocates on the calling thread.
Allocations allocations_of(const std::function<void()>& call);

}  // namespace pvcore::testing
