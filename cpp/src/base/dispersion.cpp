#include "base/dispersion.hpp"

#include <cmath>

namespace pvcore {

// Welford's recurrence, under which equal samples have a radius of exactly 0.
Dispersion dispersion_of(Samples samples) {
  std::vector<double> mean(samples.cols()), x(samples.cols());
  double squares = 0;
  for (Index i = 0; i < samples.rows(); ++i) {
    samples.copy_row(i, x.data());
    for (Index j = 0; j < samples.cols(); ++j) {
      const double step = x[j] - mean[j];
      mean[j] += step / static_cast<double>(i + 1);
      squares += step * (x[j] - mean[j]);
    }
  }
  return {std::move(mean), std::sqrt(squares / static_cast<double>(samples.rows()))};
}

}  // namespace pvcore
