#include "model/index_keys.hpp"

#include <cmath>

#include "base/loops.hpp"

namespace pvcore {

IndexKeys index_keys(Samples vectors) {
  // Of a vector's length: ten times the reach within which a gallery takes a sample for a repeat.
  constexpr double kReach = 2e-6;
  const Index n_linear =
      vectors.cols() - 1;  // The last column is a root, which magnifies rounding.
  std::vector<double> x(vectors.cols()), direction(n_linear);
  for (Index j = 0; j < n_linear; ++j) direction[j] = std::cos(static_cast<double>(j));
  IndexKeys keys;
  for (Index i = 0; i < vectors.rows(); ++i) {
    vectors.copy_row(i, x.data());
    const double linear_length = std::sqrt(dot(x.data(), x.data(), n_linear));
    keys.lengths.push_back(std::hypot(linear_length, x.back()));
    keys.fingerprints.push_back(dot(x.data(), direction.data(), n_linear));
    keys.reaches.push_back(kReach * linear_length);
  }
  return keys;
}

}  // namespace pvcore
