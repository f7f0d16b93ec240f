#include "learners/cohort_axes.hpp"

#include <algorithm>
#include <cmath>

#include "base/lists.hpp"
#include "linalg/products.hpp"
#include "linalg/spectral.hpp"

namespace pvcore {
namespace {

// Samples of one person tell less than as many of different people, so the evidence is taken as
// sqrt(samples * people). An axis keeps its variance for each kEvidencePerAxis of it, and joins the
// mixture for each kEvidencePerLeadingAxis. On the training people of five sets of embeddings,
// fewer axes cost accuracy, and more only told members from others.
constexpr double kEvidencePerAxis = 10, kEvidencePerLeadingAxis = 35;
// However many samples they have: with fewer people for each axis, the axes point at them.
constexpr double kPeoplePerAxis = 3;
// A component has some 64 to 250 members, which fix no wider covariance.
constexpr Index kMostLeadingAxes = 64;

// A network may leave directions unused. Whitening would magnify any noise that was put there, so
// axes below this share of the weak ones' mean variance stay faint. It takes kSamplesPerUsedAxis
// to show that they are faint for everybody.
constexpr double kFaintShare = 0.01;
constexpr Index kSamplesPerUsedAxis = 2;
// Below this share of the largest, an eigenvalue of a Gram matrix is rounding error.
constexpr double kGramRounding = 1e-12;

// Two samples count as one person's if their cosine is this many deviations above the usual one,
// after a whitening with this ridge, in mean variances, has evened out groups of look-alikes.
constexpr double kKinDeviations = 4, kKinRidge = 10, kDeviationOverMad = 1.4826;
constexpr Index kKinProbes = 256;  // They give the count to about a tenth.

// From the smaller of the two Gram matrices. With few samples, only the axes that they span.
Spectrum principal_axes(const Mat& centred, const Execution& execution) {
  const bool wide = centred.rows() <= centred.cols();
  Spectrum pca = eigenpairs(
      multiply_symmetric(wide ? Layout::kABt : Layout::kAtB, centred, centred, execution),
      execution);
  pca.values = pca.values.cwiseMax(0) / static_cast<double>(centred.rows());
  if (!wide) return pca;
  const Index rank = (pca.values.array() > kGramRounding * pca.values[0]).count();
  Mat axes = multiply(Layout::kAB, pca.vectors.topRows(rank), centred, execution);
  axes.rowwise().normalize();
  return {pca.values.head(rank), std::move(axes)};
}

// No labels are needed: each of a person's m samples has m close ones, and counts as 1 / m.
double estimate_people(const Mat& centred, const Spectrum& pca, const Execution& execution) {
  const Index n = centred.rows(), n_probes = std::min(n, kKinProbes);
  const double ridge = kKinRidge * pca.values.sum() / static_cast<double>(centred.cols());
  const Mat white = Vec((pca.values.array() + ridge).rsqrt()).asDiagonal() * pca.vectors;
  Mat z = multiply(Layout::kABt, centred, white, execution, Precision::kSingle);
  for (Index i = 0; i < n; ++i) z.row(i).normalize();
  Mat probes(n_probes, z.cols());
  for (Index i = 0; i < n_probes; ++i) probes.row(i) = z.row(i * n / n_probes);
  Mat cosines = multiply(Layout::kABt, probes, z, execution, Precision::kSingle);

  const auto middle = [n](double* values) { return median_of(values, values + n); };
  double share = 0;
  for (Index i = 0; i < n_probes; ++i) {
    auto row = cosines.row(i).array();
    row -= middle(row.data());
    RowVec sizes = row.abs();
    const Index n_kin = (row > kKinDeviations * kDeviationOverMad * middle(sizes.data())).count();
    share += 1 / static_cast<double>(std::max<Index>(n_kin, 1) * n_probes);
  }
  return share * static_cast<double>(n);
}

}  // namespace

CohortAxes cohort_axes(const Mat& centred, const Execution& execution) {
  const Index n = centred.rows(), d = centred.cols();
  const Spectrum pca = principal_axes(centred, execution);
  const Index rank = pca.values.size();
  const auto mean_from = [&](Index first) {
    return first == d ? 0 : pca.values.tail(rank - first).sum() / static_cast<double>(d - first);
  };
  const double n_people = estimate_people(centred, pca, execution);
  const double evidence = std::sqrt(static_cast<double>(n) * n_people);
  const Index n_own = std::min(
      rank, static_cast<Index>(std::min(evidence / kEvidencePerAxis, n_people / kPeoplePerAxis)));
  const Index n_leading =
      std::min({n_own, kMostLeadingAxes, static_cast<Index>(evidence / kEvidencePerLeadingAxis)});

  Index n_used =
      std::max<Index>(n_own, (pca.values.array() > kFaintShare * mean_from(n_own)).count());
  if (n < kSamplesPerUsedAxis * n_used) n_used = n_own;
  const Index n_axes = n >= kSamplesPerUsedAxis * d ? d : n_used;
  Vec variances = pca.values.head(n_axes);
  auto weak = variances.segment(n_own, n_used - n_own);
  if (weak.size() > 0) weak.setConstant(weak.mean());
  return {pca.vectors.topRows(n_axes), std::move(variances), mean_from(n_axes), n_leading};
}

}  // namespace pvcore
