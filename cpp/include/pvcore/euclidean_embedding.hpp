// Vectors for a nearest-neighbour engine that searches by Euclidean distance.
#pragma once

#include <memory>
#include <vector>

#include "pvcore/scoring.hpp"

namespace pvcore {

/// The squared distance from a query's vector to a gallery sample's is a constant of the query less
/// their score. Approximate indexes find more of the best matches by these vectors than by those of
/// `embed`. Any number of threads may share one.
class EuclideanEmbedding {
 public:
  explicit EuclideanEmbedding(const Model& model, const Execution& execution = {});

  /// The length of the vectors.
  Index width() const;

  /// Fills `out` with a vector for each sample, row by row. T is float or double.
  ///
  /// No distance is below zero, so under a model whose scores have no upper bound, a gallery sample
  /// far outside the usual range may have no such vector. That throws, unless `out_of_range` is
  /// given to receive those rows.
  template <class T>
  void embed(Samples samples, Side side, Span<T> out, const Execution& execution = {},
             std::vector<Index>* out_of_range = nullptr) const;

 private:
  struct State;
  std::shared_ptr<const State> state_;
};

}  // namespace pvcore
