#include "pvcore/whitener.hpp"

#include "base/checks.hpp"
#include "linalg/products.hpp"
#include "linalg/spectral.hpp"
#include "pairs/moments.hpp"

namespace pvcore {
namespace {

// From the covariance or from the samples' Gram matrix, whichever is smaller.
Spectrum principal_components(const Mat& samples, const Vec& multiplicity, Index limit,
                              const Execution& execution) {
  const Mat weighted = (multiplicity / multiplicity.sum()).cwiseSqrt().asDiagonal() * samples;
  const bool wide = samples.cols() > samples.rows();
  Spectrum spectrum = eigenpairs(
      multiply_symmetric(wide ? Layout::kABt : Layout::kAtB, weighted, weighted, execution),
      execution, limit);
  if (!(spectrum.values[0] > 1e-200)) return {Vec::Ones(1), Mat::Identity(1, samples.cols())};

  const Index rank = (spectrum.values.array() > 1e-13 * spectrum.values[0]).count();
  spectrum.values.conservativeResize(rank);
  spectrum.vectors.conservativeResize(rank, Eigen::NoChange);
  if (wide) {
    spectrum.vectors = multiply(Layout::kAB, spectrum.vectors, weighted, execution);
    spectrum.vectors.rowwise().normalize();
  }
  return spectrum;
}

// V S+ V'. Where V keeps most directions, rotating S+ costs less than rotating every sample.
Mat same_scatter_along(const Mat& directions, const PairSet& pairs, const Mat& samples,
                       const Execution& execution) {
  const auto rotated = [&](const Mat& rows) {
    return multiply(Layout::kABt, rows, directions, execution);
  };
  if (2 * directions.rows() < samples.cols() || samples.rows() < 2 * samples.cols()) {
    return class_scatter(pairs, rotated(samples), true, execution);
  }
  return multiply_symmetric(Layout::kAB, directions,
                            rotated(class_scatter(pairs, samples, true, execution)), execution);
}

// Scales each direction by 1 / sqrt(variance + ridge * mean variance), taking variances far below
// `typical` for rounding error.
Mat whitened(const Spectrum& spectrum, double ridge, double typical) {
  const Vec variances =
      (spectrum.values.array() + ridge * spectrum.values.mean()).max(1e-10 * typical);
  return variances.cwiseSqrt().cwiseInverse().asDiagonal() * spectrum.vectors;
}

// An eigenvector's sign depends on rounding. Making its largest entry positive does not.
void fix_signs(Mat& components) {
  for (Index k = 0; k < components.rows(); ++k) {
    auto row = components.row(k);
    if (-row.minCoeff() > (1 + 1e-9) * row.maxCoeff()) row *= -1;
  }
}

}  // namespace

FeatureMap fit_whitener(const Dataset& data, const WhitenerOptions& options,
                        const Execution& execution) {
  const Index limit = options.n_components.value_or(data.samples().cols());
  require(limit >= 1, "n_components must be at least 1, not ", limit);
  require_non_negative(options.ridge, "ridge");
  const PairSet& pairs = data.pairs();
  if (options.whiten == Whitening::kWithin) pairs.require_same();
  require_matrices(4, std::min(length(pairs.rows()), data.samples().cols()),
                   "fit on fewer samples or features", execution);

  const Centred samples = centred(pairs, data.samples());
  Spectrum pca = principal_components(samples.rows, pairs.multiplicity(), limit, execution);
  Mat components;
  if (options.whiten == Whitening::kNone) {
    components = std::move(pca.vectors);
  } else if (options.whiten == Whitening::kTotal) {
    components = whitened(pca, options.ridge, 0);
  } else {
    const Spectrum within =
        eigenpairs(same_scatter_along(pca.vectors, pairs, samples.rows, execution) / 2, execution);
    components = multiply(Layout::kAB, whitened(within, options.ridge, pca.values.mean()),
                          pca.vectors, execution);
  }
  fix_signs(components);

  FeatureMap map;
  map.push_back(Centre{to_vector(samples.mean)});
  map.push_back(Projection{to_matrix(components)});
  if (options.unit_length) map.push_back(UnitLength{});
  return map;
}

}  // namespace pvcore
