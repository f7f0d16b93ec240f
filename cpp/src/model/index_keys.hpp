// What a database needs to know of the vectors of a EuclideanEmbedding, beside their values.
#pragma once

#include "pvcore/matrix.hpp"

namespace pvcore {

/// Each list has an item for each vector.
struct IndexKeys {
  std::vector<double> lengths;
  /// Databases hold them, so their definition cannot change.
  std::vector<double> fingerprints;
  /// How near to its fingerprint that of a repeat lies.
  std::vector<double> reaches;
};
IndexKeys index_keys(Samples vectors);

}  // namespace pvcore
