#include "verifier/student.hpp"

#include "base/checks.hpp"
#include "linalg/cholesky.hpp"
#include "linalg/products.hpp"
#include "linalg/spectral.hpp"
#include "verifier/origins.hpp"

namespace pvcore {
namespace {

// Wider tables are cut to their principal components. The ridges leave nothing of later ones.
constexpr Index kMostRegressed = 2000;
// The regression's penalty, in squared lengths of a row of Z. In that unit one value suited
// teachers of 32 to 2,048 columns.
constexpr double kPenalty = 3;
// A cosine discards one dimension of the outputs. With fewer than this, a distance serves better.
constexpr Index kLeastForCosine = 4;

// Replaces a wide, centred table with its principal components, and returns their axes.
Mat narrow(Mat& table, const Execution& execution) {
  if (table.cols() <= std::min<Index>(table.rows(), kMostRegressed)) return {};
  const FeatureMap pca = principal_axes(table, kMostRegressed, execution);
  Mat basis = view(std::get<Projection>(pca[1]).components);
  table = multiply(Layout::kABt, table, basis, execution);
  return basis;
}

// By its range, a column's units do not matter, and a rare attribute is not magnified.
Mat centred_over_ranges(Mat table) {
  const RowVec mean = table.colwise().mean();
  const RowVec ranges = table.colwise().maxCoeff() - table.colwise().minCoeff();
  Index kept = 0;
  for (Index j = 0; j < table.cols(); ++j) {
    if (ranges[j] > 0) table.col(kept++) = (table.col(j).array() - mean[j]) / ranges[j];
  }
  require<Unsuited>(kept > 0, "every column of privileged is constant, so it has nothing to teach");
  return table.leftCols(kept);
}

Mat whitening_of(const Mat& covariance, const Execution& execution) {
  std::optional<Mat> white = inverse_cholesky(covariance, 0, execution);
  require<Unsuited>(white.has_value(), "the student's ridge is too small for these features");
  return std::move(*white);
}

}  // namespace

Regression::Regression(const Dataset& data, Samples privileged, const Execution& execution) {
  const std::vector<Index> rows = first_numbers(privileged.rows());
  const auto n = static_cast<double>(rows.size());
  Mat x = gather(data.samples(), rows), z = centred_over_ranges(gather(privileged, rows));
  mean_ = x.colwise().mean();
  x.rowwise() -= mean_;
  basis_ = narrow(x, execution);
  narrow(z, execution);
  const double peak = x.cwiseAbs().maxCoeff();
  x /= unit_ = peak > 0 ? peak : 1;  // Keeps the squares in range.

  const Groups people = people_in(data);
  Mat sums = Mat::Zero(people.count(), x.cols());
  for (const Index i : rows) {
    sums.row(people.of[i]) += x.row(i) / std::sqrt(static_cast<double>(people.sizes[people.of[i]]));
  }
  const Mat total = multiply_symmetric(Layout::kAtB, x, x, execution);
  within_ = (total - multiply_symmetric(Layout::kAtB, sums, sums, execution)) /
            std::max(n - static_cast<double>(people.count()), 1.0);

  const Spectrum teacher = eigenpairs(multiply_symmetric(Layout::kAtB, z, z, execution), execution);
  const Eigen::ArrayXd spreads = teacher.values.cwiseMax(0);
  const double penalty = kPenalty * z.squaredNorm() / n;
  const Mat moments =
      multiply(Layout::kABt, multiply(Layout::kAtB, x, z, execution), teacher.vectors, execution);
  const auto slopes_times = [&](const Vec& squares) -> Mat {
    return moments * Vec(squares.array().sqrt() / (spreads + penalty)).asDiagonal();
  };
  const Mat removed = slopes_times((spreads + 2 * penalty) / n);
  residual_ = total / n - multiply_symmetric(Layout::kABt, removed, removed, execution);
  signal_root_ = slopes_times(spreads / n);
}

// With W N W' = I and G = W * root of S, M is W' (G inv(I + G'G) G' + floor * I) W.
FeatureMap Regression::student(double ridge, double trust, double floor,
                               const Execution& execution) const {
  Mat nuisance = trust * residual_ + (1 - trust) * within_;
  const double typical = nuisance.diagonal().mean();
  nuisance.diagonal().array() += ridge * (typical > 0 ? typical : 1);
  const Mat white = whitening_of(nuisance, execution);
  const Mat g = multiply(Layout::kAB, white, signal_root_, execution);
  Mat shrinkage = multiply_symmetric(Layout::kAtB, g, g, execution);
  shrinkage.diagonal().array() += 1;
  Mat rows = multiply(Layout::kABt, whitening_of(shrinkage, execution), g, execution);
  if (floor > 0 || rows.rows() > rows.cols()) {  // The same M, from no more rows than columns.
    Mat metric = multiply_symmetric(Layout::kAtB, rows, rows, execution);
    metric.diagonal().array() += floor;
    rows = semidefinite_factor(metric, execution);
  }
  rows = multiply(Layout::kAB, rows, white, execution) / unit_;
  if (basis_.size()) rows = multiply(Layout::kAB, rows, basis_, execution);
  FeatureMap map{Centre{to_vector(mean_)}, Projection{to_matrix(rows)}};
  if (rows.rows() >= kLeastForCosine) map.push_back(UnitLength{});
  return map;
}

}  // namespace pvcore
