// Copies of some samples, in other features.
#pragma once

#include "choice/crowd.hpp"
#include "pvcore/model.hpp"

namespace pvcore {

Mat gather(Samples samples, Span<const Index> rows, Columns columns);

class FeatureTable {
 public:
  /// The given rows after `map`. They are kept as floats unless they are doubles that the map does
  /// not centre, whose offset would cost digits.
  FeatureTable(Samples samples, const std::vector<Index>& rows, const FeatureMap& map,
               const Execution& execution);

  operator Samples() const { return floats_.size() ? Samples(floats_) : Samples(doubles_); }

 private:
  Dense<float> floats_;
  Mat doubles_;
};

/// The labels of `pairs`, over a table with a row for each of its positions.
Dataset over_table(Samples table, const PairSet& pairs);

/// `table` has a row for each of the sample's positions.
std::vector<double> scores_of(const Model& model, Samples table, const PairSample& sample,
                              const Execution& execution);
/// The same, from the crowd's own features.
std::vector<double> scores_of(const Model& model, const Crowd& crowd, const PairSample& sample,
                              const Execution& execution);

}  // namespace pvcore
