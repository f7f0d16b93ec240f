#include "base/checks.hpp"
#include "learners/metric.hpp"
#include "learners/scatters.hpp"
#include "linalg/cholesky.hpp"
#include "pvcore/baselines.hpp"

namespace pvcore {

Model fit_plda(const Dataset& data, double ridge, const Execution& execution) {
  require_non_negative(ridge, "ridge");
  const Scatters scatters(data, execution);
  Mat between = scatters.different - scatters.same;
  if (!inverse_cholesky(between, 0, execution)) clip_to_semidefinite(between, execution);
  constexpr double kNegligibleRatio = 1e-12;  // of the variances between and within people
  const Spectrum ratios = scatters.relative_to_same(between, ridge, kNegligibleRatio, execution);

  // With variance 1 within a person and v between people, a dimension adds to the ratio
  // (v x y - v^2 / (1 + v) * (x^2 + y^2) / 2) / (1 + 2 v) + ln(1 + v) - ln(1 + 2 v) / 2.
  SparseQuadratic form;
  double bias = 0;
  for (Index k = 0; k < ratios.values.size(); ++k) {
    const double v = std::max(ratios.values[k], 0.0);
    form.a.push_back(-v * v / ((1 + v) * (1 + 2 * v)));
    form.b_index.push_back({k, k});
    form.b_values.push_back(v / (1 + 2 * v) / 2);
    form.c.push_back(0);
    bias += std::log1p(v) - std::log1p(2 * v) / 2;
  }
  const Mat components = std::sqrt(2.0) * ratios.vectors;  // S+ is twice the variance
  const Term term{{Centre{to_vector(scatters.mean)}, Projection{to_matrix(components)}}, form};
  return with_first_threshold(Model(scatters.mean.size(), {term}, bias), data, execution);
}

}  // namespace pvcore
