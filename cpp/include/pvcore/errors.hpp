// Bad input throws std::invalid_argument. One kind has a type of its own, so that a caller can try
// something smaller instead.
#pragma once

#include <stdexcept>

namespace pvcore {

/// The work would need more than `Execution::memory_mb`. The message says how much.
struct OverBudget : std::invalid_argument {
  using std::invalid_argument::invalid_argument;
};

}  // namespace pvcore
