#include "pvcore/whitener.hpp"

#include "base/checks.hpp"
#include "learners/statistics.hpp"
#include "linalg/cholesky.hpp"
#include "linalg/products.hpp"
#include "linalg/spectral.hpp"

namespace pvcore {
namespace {

// A principal component with less than this share of the largest variance is rounding error.
constexpr double kComponentTolerance = 1e-13;
// Whitening raises a variance to this share of the typical one, so as not to magnify such error.
constexpr double kVarianceFloor = 1e-10;

// What is left of `pca` without the components that have no variance. Constant data keep one.
Spectrum with_variance(Spectrum pca) {
  if (!(pca.values[0] > 1e-200)) return {Vec::Ones(1), Mat::Identity(1, pca.vectors.cols())};
  const Index rank = (pca.values.array() > kComponentTolerance * pca.values[0]).count();
  pca.values.conservativeResize(rank);
  pca.vectors.conservativeResize(rank, Eigen::NoChange);
  return pca;
}

// The principal components, and S+ in their coordinates if it is wanted.
struct Analysis {
  Spectrum pca;
  Mat same;
};

Mat same_scatter(const PairSet& pairs, const Mat& coordinates, const Execution& execution) {
  return scatter_sums(pairs, CentredSamples(coordinates), {Moment::kSame}, execution)[0] /
         static_cast<double>(pairs.n_same());
}

// With fewer samples than features, the Gram matrix is the smaller one. If the weighted samples
// D X have the singular values s and the left vectors U, the components are U' D X / s, and the
// samples' coordinates are inv(D) U s.
Analysis analyse_wide(const PairSet& pairs, const CentredSamples& samples, Index limit, bool within,
                      const Execution& execution) {
  const Vec counts = pairs.multiplicity(), roots = (counts / counts.sum()).cwiseSqrt();
  Mat weighted = samples.copy({0, samples.rows()}, execution);
  weighted.array().colwise() *= roots.array();
  const Mat gram = multiply_symmetric(Layout::kABt, weighted, weighted, execution);
  if (!(gram.trace() > 1e-200)) {
    return {{Vec::Ones(1), Mat::Identity(1, samples.cols())}, Mat::Zero(1, 1)};
  }
  const Spectrum left = with_variance(eigenpairs(gram, execution, limit));
  Analysis analysis{{left.values, multiply(Layout::kAB, left.vectors, weighted, execution)}, {}};
  analysis.pca.vectors.rowwise().normalize();
  if (within) {
    const Mat coordinates = roots.cwiseInverse().asDiagonal() * left.vectors.transpose() *
                            left.values.cwiseSqrt().asDiagonal();
    analysis.same = same_scatter(pairs, coordinates, execution);
  }
  return analysis;
}

// Where few components of few samples are kept, rotating the samples costs less than S+ in all the
// features, and their coordinates take no more memory than the covariance.
Analysis analyse_by_coordinates(const PairSet& pairs, const CentredSamples& samples, Index limit,
                                const Execution& execution) {
  constexpr Index kChunk = 1024;  // samples
  const Mat covariance =
      scatter_sums(pairs, samples, {Moment::kScatter}, execution)[0] / pairs.multiplicity().sum();
  Spectrum pca = with_variance(eigenpairs(covariance, execution, limit));
  Mat coordinates(samples.rows(), pca.values.size());
  const Blocks chunks(samples.rows(), kChunk);
  for (Index c = 0; c < chunks.count(); ++c) {
    multiply_into<double>(Layout::kABt, samples.copy(chunks[c], execution), pca.vectors, false,
                          coordinates.middleRows(chunks[c].first, chunks[c].count), execution);
  }
  return {std::move(pca), same_scatter(pairs, coordinates, execution)};
}

// Scales each direction by 1 / sqrt(variance + ridge * mean variance).
Mat whitened(const Spectrum& spectrum, double ridge, double typical_variance) {
  const Vec variances = (spectrum.values.array() + ridge * spectrum.values.mean())
                            .max(kVarianceFloor * typical_variance);
  return variances.cwiseSqrt().cwiseInverse().asDiagonal() * spectrum.vectors;
}

Mat components_of(const Analysis& analysis, const WhitenerOptions& options,
                  const Execution& execution) {
  if (options.whiten == Whitening::kNone) return analysis.pca.vectors;
  if (options.whiten == Whitening::kTotal) return whitened(analysis.pca, options.ridge, 0);
  const Spectrum within = eigenpairs(analysis.same / 2, execution);
  return multiply(Layout::kAB, whitened(within, options.ridge, analysis.pca.values.mean()),
                  analysis.pca.vectors, execution);
}

struct Affine {
  std::vector<double> mean;
  Mat components;
};

Affine from_statistics(const Dataset& data, Index limit, const WhitenerOptions& options,
                       const Execution& execution) {
  const bool within = options.whiten == Whitening::kWithin;
  std::vector<Moment> wanted{Moment::kScatter};
  if (within) wanted.push_back(Moment::kSame);
  const SufficientStatistics sums = statistics_to_fit(data, wanted, false, execution);
  const Mat covariance = view(sums.scatter) / sums.n_samples;
  const Mat same = within ? Mat(view(sums.same) / sums.n_same) : Mat();
  // If PCA would keep every direction, it is only a rotation, which whitening undoes.
  const double total = covariance.trace();
  if (within && limit >= covariance.cols() && total > 1e-200 &&
      inverse_cholesky(covariance, kComponentTolerance * total, execution)) {
    const double typical = total / static_cast<double>(covariance.cols());
    return {sums.mean, whitened(eigenpairs(same / 2, execution), options.ridge, typical)};
  }
  Analysis analysis{with_variance(eigenpairs(covariance, execution, limit)), {}};
  if (within) analysis.same = in_basis(analysis.pca.vectors, same, execution);
  return {sums.mean, components_of(analysis, options, execution)};
}

Affine by_cheapest_way(const Dataset& data, Index limit, const WhitenerOptions& options,
                       const Execution& execution) {
  const PairSet& pairs = data.pairs();
  const Index m = length(pairs.rows()), d = data.samples().cols();
  const bool within = options.whiten == Whitening::kWithin;
  const bool keeps_few = within && limit < d / 4 && m * limit < d * d;
  require_matrices(4, data.population() ? d : std::min(m, d), "fit on fewer samples or features",
                   execution);
  if (data.population() || (m >= d && !keeps_few)) {
    return from_statistics(data, limit, options, execution);
  }
  const CentredSamples samples(pairs, data.samples(), execution);
  const Analysis analysis = m < d ? analyse_wide(pairs, samples, limit, within, execution)
                                  : analyse_by_coordinates(pairs, samples, limit, execution);
  return {to_vector(samples.mean()), components_of(analysis, options, execution)};
}

}  // namespace

FeatureMap fit_whitener(const Dataset& data, const WhitenerOptions& options,
                        const Execution& execution) {
  const Index limit = options.n_components.value_or(data.samples().cols());
  require(limit >= 1, "n_components must be at least 1, not ", limit);
  require_non_negative(options.ridge, "ridge");
  if (options.whiten == Whitening::kWithin) data.pairs().require_same();
  auto [mean, components] = by_cheapest_way(data, limit, options, execution);
  fix_signs(components);

  FeatureMap map;
  map.push_back(Centre{std::move(mean)});
  map.push_back(Projection{to_matrix(components)});
  if (options.unit_length) map.push_back(UnitLength{});
  return map;
}

}  // namespace pvcore
