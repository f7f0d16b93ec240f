#include "learners/scatters.hpp"

#include "base/checks.hpp"
#include "linalg/products.hpp"
#include "pairs/moments.hpp"

namespace pvcore {

Scatters::Scatters(const Dataset& data, const Execution& execution) {
  const PairSet& pairs = training_pairs(data);
  require_matrices(10, data.samples().cols(), kFewerFeatures, execution);
  const Centred samples = centred(pairs, data.samples());
  mean = samples.mean;
  same = class_scatter(pairs, samples.rows, true, execution);
  different = class_scatter(pairs, samples.rows, false, execution);
}

double Scatters::spread() const {
  const double variance = different.diagonal().mean();
  return variance > 1e-200 ? variance : 1;
}

Mat Scatters::whitening(const Mat& scatter, double ridge, const Execution& execution) const {
  const Spectrum spectrum = eigenpairs(scatter, execution);
  const Vec variances = (spectrum.values.array() + ridge).max(1e-10 * spread());
  return variances.cwiseSqrt().cwiseInverse().asDiagonal() * spectrum.vectors;
}

Spectrum Scatters::relative_to_same(const Mat& other, double ridge,
                                    const Execution& execution) const {
  const Mat white = whitening(same, ridge, execution);
  const Spectrum spectrum = eigenpairs(in_basis(white, other, execution), execution);
  return {spectrum.values, multiply(Layout::kAB, spectrum.vectors, white, execution)};
}

Mat in_basis(const Mat& basis, const Mat& symmetric, const Execution& execution) {
  return multiply_symmetric(Layout::kABt, multiply(Layout::kAB, basis, symmetric, execution), basis,
                            execution);
}

}  // namespace pvcore
