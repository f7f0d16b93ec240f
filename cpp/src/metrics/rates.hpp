// Between counts of scores and their shares.
#pragma once

#include "base/checks.hpp"

namespace pvcore {

inline double share(Index count, const std::vector<double>& scores) {
  return static_cast<double>(count) / static_cast<double>(scores.size());
}

/// The scores must ascend.
inline Index count_above(const std::vector<double>& scores, double value) {
  return scores.end() - std::upper_bound(scores.begin(), scores.end(), value);
}

/// The largest count with count / n <= far, as evaluated in doubles: 0.29 * 100 is just below 29.
inline Index allowed_false_accepts(double far, Index n) {
  require(far >= 0 && far <= 1, "far must be between 0 and 1, not ", far);
  const double total = static_cast<double>(n);
  const Index nearest = static_cast<Index>(far * total + 0.5);
  return static_cast<double>(nearest) / total <= far ? nearest : nearest - 1;
}

}  // namespace pvcore
