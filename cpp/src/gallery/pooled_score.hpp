// A query's score against one enrolled person.
#pragma once

#include "base/checks.hpp"
#include "model/encoder.hpp"

namespace pvcore {

/// The best over Roster::entries(person); minus infinity if there are none.
inline double pooled_score(const Encoder& encoder, Query query, const PairForm& person) {
  double best = -kInfinity;
  for (Index i = 0; i < person.self.size(); ++i) {
    best = std::max(best, encoder.score(query, entry_at(person, i)));
  }
  return best;
}

/// Enrolled samples, ready to come first in a pair.
inline PairForm as_queries(const Encoder& encoder, PairForm entries) {
  if (encoder.reads_left() && entries.self.size() > 0) {
    entries.left.resize(entries.self.size(), encoder.width());
    encoder.fill_left(entries.right, entries.left);
  }
  return entries;
}

}  // namespace pvcore
