// Every join of average linkage, among few enough samples to hold all their distances.
#pragma once

#include "pvcore/model.hpp"

namespace pvcore {

/// A distance is `self_score` minus the score, and not below 0.
struct Dendrogram {
  /// Nodes 0 to n - 1 are the samples, and join k makes node n + k.
  struct Join {
    Index first, second;
    double distance;  ///< The mean between the two.
  };
  std::vector<Join> joins;  ///< By ascending distance.
  double self_score = 0;    ///< That of a typical sample against itself.
};

/// Of one row or more. It takes 2 n^2 bytes.
Dendrogram dendrogram_of(const Model& model, Samples samples, Span<const Index> rows,
                         const Execution& execution);

}  // namespace pvcore
