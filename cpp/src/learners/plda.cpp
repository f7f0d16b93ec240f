#include "learners/plda.hpp"

#include "base/checks.hpp"
#include "learners/metric.hpp"
#include "learners/shrinkage.hpp"
#include "pairs/moments.hpp"
#include "pvcore/baselines.hpp"
#include "pvcore/training.hpp"

namespace pvcore {

Model likelihood_ratio(FeatureMap centring, const Spectrum& ratios) {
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
  Term term{std::move(centring), std::move(form)};
  term.map.push_back(Projection{to_matrix(ratios.vectors)});
  return {ratios.vectors.cols(), {std::move(term)}, bias};
}

Model plain_plda(const Scatters& scatters, double ridge, const Execution& execution) {
  const Mat between = scatters.between(execution);
  Spectrum ratios = scatters.relative_to_same(between, ridge, kNegligibleRatio, execution);
  ratios.vectors *= std::sqrt(2.0);  // S+ is twice the variance
  return likelihood_ratio({Centre{to_vector(scatters.mean)}}, ratios);
}

Model fit_shrunk_plda(const Dataset& data, std::optional<double> evidence,
                      const Execution& execution) {
  require_positive(evidence.value_or(1), "evidence");
  if (data.samples().cols() < kLeastShrunkWidth) return fit_plda(data, 0, execution);
  constexpr auto kScore = ShrunkScatters::Score::kLikelihoodRatio;
  training_pairs(data);
  if (!evidence) evidence = held_out_evidence(data, kScore, kDefaultSeed, execution);
  const Model model = ShrunkScatters(data, kScore, execution).model(*evidence, execution);
  return with_first_threshold(model, data, execution);
}

Model fit_plda(const Dataset& data, std::optional<double> ridge, const Execution& execution) {
  if (!ridge) return fit_shrunk_plda(data, {}, execution);
  require_non_negative(*ridge, "ridge");
  const Model model = plain_plda(Scatters(data, execution), *ridge, execution);
  return with_first_threshold(model, data, execution);
}

}  // namespace pvcore
