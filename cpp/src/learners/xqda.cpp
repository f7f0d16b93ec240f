#include "base/checks.hpp"
#include "learners/metric.hpp"
#include "learners/scatters.hpp"
#include "pvcore/baselines.hpp"

namespace pvcore {

Model fit_xqda(const Dataset& data, std::optional<double> ridge, const Execution& execution) {
  constexpr double kRidgeShare = 0.1;  // of the spread
  require_non_negative(ridge.value_or(0), "ridge");
  const Scatters scatters(data, execution);
  const Spectrum ratios = scatters.relative_to_same(
      scatters.different, ridge.value_or(kRidgeShare * scatters.spread()), 1, execution);
  // In this basis inv(S+) - inv(S-) is diagonal, with entries 1 - 1 / ratio.
  if (!(ratios.values[0] > 1)) {  // the best direction still says more than none
    return metric_model(scatters.mean, ratios.vectors, data, execution);
  }
  const Vec roots = (1 - ratios.values.array().inverse()).sqrt();
  return metric_model(scatters.mean, roots.asDiagonal() * ratios.vectors, data, execution);
}

}  // namespace pvcore
