#include "base/checks.hpp"
#include "learners/metric.hpp"
#include "learners/scatters.hpp"
#include "linalg/cholesky.hpp"
#include "linalg/products.hpp"
#include "pvcore/baselines.hpp"

namespace pvcore {
namespace {

// A direction with less than this share of the largest variance holds only rounding error.
constexpr double kRankTolerance = 1e-13;

// L such that L'L is inv(same) - inv(different), clipped to semidefinite.
Mat metric_factor(const Scatters& scatters, const Mat& same, const Mat& different, double ridge,
                  const Execution& execution) {
  const auto inverse = [&](const Mat& scatter) {
    const Mat white = scatters.whitening(scatter, ridge, execution);
    return multiply_symmetric(Layout::kAtB, white, white, execution);
  };
  return semidefinite_factor(inverse(same) - inverse(different), execution);
}

}  // namespace

Model fit_kissme(const Dataset& data, double ridge, const Execution& execution) {
  require_non_negative(ridge, "ridge");
  const Scatters scatters(data, execution);
  const Mat total = scatters.same + scatters.different;
  if (inverse_cholesky(total, kRankTolerance * total.trace(), execution)) {
    const Mat factor = metric_factor(scatters, scatters.same, scatters.different, ridge, execution);
    return metric_model(scatters.mean, factor, data, execution);
  }
  // In directions where no pair differs, the two inverses would cancel to rounding error.
  const Spectrum spectrum = eigenpairs(total, execution);
  const Index rank = (spectrum.values.array() > kRankTolerance * spectrum.values[0]).count();
  const Mat range = spectrum.vectors.topRows(std::max<Index>(rank, 1));
  const Mat factor =
      metric_factor(scatters, in_basis(range, scatters.same, execution),
                    in_basis(range, scatters.different, execution), ridge, execution);
  return metric_model(scatters.mean, multiply(Layout::kAB, factor, range, execution), data,
                      execution);
}

}  // namespace pvcore
