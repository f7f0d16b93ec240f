// What a model remembers of its training samples. input_checks.hpp makes and uses it.
#pragma once

#include <vector>

namespace pvcore {

/// The usual size of something positive, and the factors by which it may differ from that.
struct UsualSize {
  double median = 0;
  double batch_factor = 1;  ///< For the median over many samples.
  double row_factor = 1;    ///< For a single sample.
};

/// The training samples' mean, and their usual length and distance from it.
struct TrainingStatistics {
  std::vector<double> mean;
  UsualSize length;    ///< |x|
  UsualSize distance;  ///< |x - mean|
};

}  // namespace pvcore
