// Where samples lie, and how widely.
#pragma once

#include "pvcore/matrix.hpp"

namespace pvcore {

struct Dispersion {
  std::vector<double> mean;
  double radius = 0;  ///< The root mean square distance from the mean.
};

/// There must be some samples.
Dispersion dispersion_of(Samples samples);

}  // namespace pvcore
