// Checks of what callers pass in.
#pragma once

#include <sstream>
#include <stdexcept>

#include "base/lists.hpp"
#include "pvcore/execution.hpp"

namespace pvcore {

/// Fourth powers of features, squared, must not overflow.
constexpr double kMaxMagnitude = 1e30;

/// The parts in a row. They are taken by value, so that literals of any length share one instance.
template <class... Parts>
std::string text_of(Parts... parts) {
  std::ostringstream joined;
  joined.imbue(std::locale::classic());
  (joined << ... << parts);
  return joined.str();
}

template <class Error = std::invalid_argument, class... Parts>
[[noreturn]] void fail(Parts... parts) {
  throw Error(text_of(parts...));
}

template <class Error = std::invalid_argument, class... Parts>
void require(bool condition, const Parts&... parts) {
  if (!condition) fail<Error>(parts...);
}

void require_positive(double value, const char* name);
void require_non_negative(double value, const char* name);
void require_probability(double value, const char* name);

/// Every value is finite and of moderate size. `row` checks that one alone.
void check_values(Samples samples, const char* name);
void check_row(Samples samples, Index row, const char* name);
/// The number of features is the model's.
void check_width(Samples samples, Index width, const char* name);
/// check_width and check_values.
void check_samples(Samples samples, Index width, const char* name);
/// The index is in range, and the rows that it refers to pass check_values.
void check_pairs(const Pairs& pairs, const char* name);
void check_output(Index size, Index rows, Index cols);

double budget_bytes(const Execution& execution);
/// Refuses work that needs `count` square matrices of doubles beyond the budget.
void require_matrices(double count, Index side, const char* advice, const Execution& execution);
constexpr char kFewerFeatures[] = "reduce the features with Whitener(n_components=...)";

}  // namespace pvcore
