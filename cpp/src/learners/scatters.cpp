#include "learners/scatters.hpp"

#include "base/checks.hpp"
#include "learners/statistics.hpp"
#include "linalg/cholesky.hpp"
#include "linalg/products.hpp"
#include "pairs/moments.hpp"

namespace pvcore {

Scatters::Scatters(const Dataset& data, const Execution& execution, bool unit_length) {
  training_pairs(data);
  constexpr double kWorkMatrices = 10;  // S+, S-, a whitening and an eigendecomposition
  require_matrices(kWorkMatrices, data.samples().cols(), kFewerFeatures, execution);
  const SufficientStatistics sums =
      statistics_to_fit(data, {Moment::kSame, Moment::kDifferent}, unit_length, execution);
  mean = view(sums.mean);
  same = view(sums.same) / sums.n_same;
  different = view(sums.different) / sums.n_different;
  n_people = sums.n_people;
}

double Scatters::spread() const {
  const double variance = different.diagonal().mean();
  constexpr double kLeastVariance = 1e-200;  // below it, the samples count as all equal
  return variance > kLeastVariance ? variance : 1;
}

Mat Scatters::between(const Execution& execution) const {
  Mat excess = different - same;
  if (!inverse_cholesky(excess, 0, execution)) clip_to_semidefinite(excess, execution);
  return excess;
}

Mat Scatters::whitening(const Mat& scatter, double ridge, const Execution& execution) const {
  // Whitening a variance below this share of the spread would magnify rounding error.
  constexpr double kVarianceFloor = 1e-10;
  const double floor = kVarianceFloor * spread();
  Mat ridged = scatter;
  ridged.diagonal().array() += ridge;
  if (auto white = inverse_cholesky(ridged, floor, execution)) return std::move(*white);
  const Spectrum spectrum = eigenpairs(scatter, execution);
  const Vec variances = (spectrum.values.array() + ridge).max(floor);
  return variances.cwiseSqrt().cwiseInverse().asDiagonal() * spectrum.vectors;
}

Spectrum Scatters::relative_to_same(const Mat& other, double ridge, double bound,
                                    const Execution& execution) const {
  const Mat white = whitening(same, ridge, execution);
  const Spectrum spectrum = eigenpairs_above(bound, in_basis(white, other, execution), execution);
  return {spectrum.values, multiply(Layout::kAB, spectrum.vectors, white, execution)};
}

}  // namespace pvcore
