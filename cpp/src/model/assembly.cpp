// Models that are put together, and not fitted.
#include "base/checks.hpp"
#include "linalg/spectral.hpp"
#include "pvcore/compose.hpp"

namespace pvcore {
namespace {

// Relative to the largest entry or eigenvalue: what a matrix kept in float may be off by.
constexpr double kFloatRounding = 1e-5;

Mat as_symmetric(const Matrix& matrix, const char* name) {
  require(matrix.rows() == matrix.cols() && matrix.rows() > 0, name,
          " must be a square matrix, not of shape (", matrix.rows(), ", ", matrix.cols(), ")");
  check_values(matrix, name);
  const Mat values = view(matrix), symmetric = symmetrised(values);
  const double largest = values.lpNorm<Eigen::Infinity>();
  require(2 * (values - symmetric).lpNorm<Eigen::Infinity>() <= kFloatRounding * largest, name,
          " must be symmetric");
  return symmetric;
}

/// The statistics of whole samples, if the models' columns tile them.
std::optional<TrainingStatistics> joined_statistics(const std::vector<Model>& models,
                                                    const std::vector<Columns>& columns) {
  std::map<std::pair<Index, Index>, const Model*> in_order;
  for (Index k = 0; k < length(models); ++k) {
    in_order[{columns[k].first, columns[k].count}] = &models[k];
  }
  TrainingStatistics whole;
  for (const auto& [span, model] : in_order) {
    if (!model->training || span.first != length(whole.mean)) return {};
    const TrainingStatistics& part = *model->training;
    whole.mean.insert(whole.mean.end(), part.mean.begin(), part.mean.end());
    for (const auto size : {&TrainingStatistics::length, &TrainingStatistics::distance}) {
      const UsualSize a = whole.*size, b = part.*size;
      whole.*size = {std::hypot(a.median, b.median), std::max(a.batch_factor, b.batch_factor),
                     std::max(a.row_factor, b.row_factor)};
    }
  }
  return whole;
}

}  // namespace

// M = L'L, so that distances are taken between mapped samples, to full precision.
Model mahalanobis_model(const Matrix& m, const Execution& execution) {
  const Spectrum spectrum = eigenpairs(as_symmetric(m, "M"), execution);
  const double largest = spectrum.values[0], least = spectrum.values[m.rows() - 1];
  require(largest > 0 && least >= -kFloatRounding * largest,
          "M must be positive semidefinite and not zero, but has eigenvalue ", least,
          ". For any symmetric M, use from_quadratic(-2 * M, 2 * M)");
  Mat factor = spectrum.vectors.topRows((spectrum.values.array() > 0).count());
  for (Index k = 0; k < factor.rows(); ++k) factor.row(k) *= std::sqrt(spectrum.values[k]);
  return {m.rows(), {Term{{Projection{to_matrix(factor)}}, Distance{}}}};
}

Model quadratic_model(const Matrix& a, const Matrix& b, std::vector<double> c, double intercept) {
  Quadratic form{to_matrix(as_symmetric(a, "A")), to_matrix(as_symmetric(b, "B")), std::move(c)};
  require(b.rows() == a.rows() && length(form.c) == a.rows(), "A has ", a.rows(),
          " rows, so B must too, and c as many values; but B has ", b.rows(), " and c ",
          form.c.size());
  return {a.rows(), {Term{{}, std::move(form)}}, intercept};
}

Model fuse_side_by_side(const std::vector<Model>& models, const std::vector<Columns>& columns,
                        const std::vector<double>& weights, double bias,
                        const Execution& execution) {
  require(columns.size() == models.size(), "there are ", models.size(), " models, but ",
          columns.size(), " ranges of columns");
  Index width = 0;
  for (const Columns& part : columns) width = std::max(width, part.first + part.count);
  std::vector<Model> widened;
  for (Index k = 0; k < length(models); ++k) {
    widened.push_back(models[k].after({columns[k]}, width, execution));
  }
  Model fused = fuse(widened, weights, bias);
  fused.training = joined_statistics(models, columns);
  return fused;
}

}  // namespace pvcore
