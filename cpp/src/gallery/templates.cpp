#include "gallery/templates.hpp"

#include <cmath>

#include "base/checks.hpp"
#include "base/loops.hpp"

namespace pvcore {

void check_weights(Span<const double> weights, Index n_samples) {
  require(weights.empty() || weights.size() == n_samples, "X has ", n_samples,
          " samples, but there are ", weights.size(), " weights");
  for (Index i = 0; i < weights.size(); ++i) {
    require(std::isfinite(weights[i]) && weights[i] >= 0,
            "weights must be finite and not negative, but row ", i, " is ", weights[i]);
  }
}

std::vector<double> make_template(Samples samples, Span<const double> weights) {
  require(samples.rows() > 0, "a template needs at least one sample");
  check_values(samples, "X");
  check_weights(weights, samples.rows());
  // Relative to the largest, the weights can neither overflow nor all underflow.
  const double largest = weights.empty() ? 0 : *std::max_element(weights.begin(), weights.end());
  std::vector<double> mean(samples.cols()), row(samples.cols());
  double total = 0;
  for (Index i = 0; i < samples.rows(); ++i) {
    const double weight = largest > 0 ? weights[i] / largest : 1;
    samples.copy_row(i, row.data());
    add_scaled(weight, row.data(), mean.data(), samples.cols());
    total += weight;
  }
  for (double& value : mean) value /= total;
  return mean;
}

}  // namespace pvcore
