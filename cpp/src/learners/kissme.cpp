#include "base/checks.hpp"
#include "learners/metric.hpp"
#include "learners/scatters.hpp"
#include "linalg/products.hpp"
#include "pvcore/baselines.hpp"

namespace pvcore {

Model fit_kissme(const Dataset& data, double ridge, const Execution& execution) {
  require_non_negative(ridge, "ridge");
  const Scatters scatters(data, execution);
  // Where no pair differs, the two inverses would cancel to nothing but rounding error.
  const Spectrum total = eigenpairs(scatters.same + scatters.different, execution);
  const Index rank = (total.values.array() > 1e-13 * total.values[0]).count();
  const Mat range = total.vectors.topRows(std::max<Index>(rank, 1));

  const auto inverse = [&](const Mat& scatter) {
    const Mat white = scatters.whitening(in_basis(range, scatter, execution), ridge, execution);
    return multiply_symmetric(Layout::kAtB, white, white, execution);
  };
  const Mat factor =
      semidefinite_factor(inverse(scatters.same) - inverse(scatters.different), execution);
  return metric_model(scatters.mean, multiply(Layout::kAB, factor, range, execution), data,
                      execution);
}

}  // namespace pvcore
