// A query's score against one enrolled person.
#pragma once

#include "model/encoder.hpp"

namespace pvcore {

/// The best over Roster::entries(person); minus infinity if there are none.
inline double pooled_score(const Encoder& encoder, Query query, const std::vector<Entry>& person) {
  double best = -kInfinity;
  for (const Entry& entry : person) best = std::max(best, encoder.score(query, entry));
  return best;
}

}  // namespace pvcore
