// Half of the people give the directions. The other half shows what new people's samples do in
// them, since the first would fit far too well.
#include "model/variation.hpp"

#include <cmath>

#include "base/top_k.hpp"
#include "model/vouching.hpp"
#include "pairs/people.hpp"

namespace pvcore {
namespace {

constexpr Index kMinPeopleToVary = 12;
// An axis leans toward the people who gave it, and with this many for each it says hardly more of
// any one of them than their mean does. Four axes tell two networks apart in some twenty samples.
constexpr Index kPeoplePerAxis = 16, kMaxAxes = 4;
constexpr int kPowerSteps = 4;  // The axes need a large variance, and not the very largest.

UsualValue usual_value(const Vec& values) {
  const double mean = values.mean();
  return {mean, std::sqrt((values.array() - mean).square().mean())};
}

/// By subspace iteration, from a fixed start. The rows must be centred.
Matrix leading_axes(const Mat& rows, Index count) {
  const Index width = rows.cols();
  Mat axes = Mat::NullaryExpr(count, width, [&](Eigen::Index k, Eigen::Index j) {
    return uniform_hash(k * width + j, 0) - 0.5;
  });
  for (int step = 0; step < kPowerSteps; ++step) {
    Mat next = Mat::Zero(count, width);
    for (Index i = 0; i < rows.rows(); ++i) {
      for (Index k = 0; k < count; ++k) {
        const double* x = rows.row(i).data();
        add_scaled(dot(x, axes.row(k).data(), width), x, next.row(k).data(), width);
      }
    }
    for (Index k = 0; k < count; ++k) {
      for (Index j = 0; j < k; ++j) next.row(k) -= next.row(k).dot(next.row(j)) * next.row(j);
      next.row(k).normalize();
    }
    axes = next;
  }
  return to_matrix(axes);
}

}  // namespace

double typical_length(const TrainingStatistics& usual) {
  return std::hypot(view(usual.mean).norm(), usual.distance.median);
}

void centre_direction(const std::vector<double>& mean, double typical_length, double* x) {
  const Index width = length(mean);
  const double size = std::sqrt(dot(x, x, width)), scale = size > 0 ? typical_length / size : 0;
  for (Index j = 0; j < width; ++j) x[j] = scale * x[j] - mean[j];
}

double share_along(const Matrix& axes, const double* x) {
  double along = 0;
  for (Index k = 0; k < axes.rows(); ++k) {
    along += std::pow(dot(axes.data() + k * axes.cols(), x, axes.cols()), 2);
  }
  return along > 0 ? along / dot(x, x, axes.cols()) : 0;
}

std::optional<Variation> variation_of(const Dataset& data, const std::vector<Index>& rows,
                                      const TrainingStatistics& usual) {
  const Samples samples = data.samples();
  const Index width = samples.cols();
  if (width < kMinWidth || usual.length.median == 0) return {};
  const Groups people = people_among(data, rows);
  if (people.count() < kMinPeopleToVary) return {};
  std::vector<Index> halves[2];
  for (Index k = 0; k < length(rows); ++k) halves[people.of[k] % 2].push_back(rows[k]);
  Mat known = gather(samples, halves[0]), unknown = gather(samples, halves[1]);
  const RowVec mean = known.colwise().mean();
  const Vec lengths = unknown.rowwise().norm();

  Variation variation;
  variation.n_people = people.count();
  variation.length_deviation = usual_value(lengths.array().log()).deviation;
  variation.alignment =
      usual_value((unknown * mean.normalized().transpose()).cwiseQuotient(lengths));
  const double typical = typical_length(usual);
  for (Mat* half : {&known, &unknown}) {
    for (Index i = 0; i < half->rows(); ++i) {
      centre_direction(usual.mean, typical, half->row(i).data());
    }
  }
  variation.axes = leading_axes(
      known, std::min({people.count() / 2 / kPeoplePerAxis, kMaxAxes, width / kMinWidth}));
  variation.share = usual_value(Vec::NullaryExpr(unknown.rows(), [&](Eigen::Index i) {
    return share_along(variation.axes, unknown.row(i).data());
  }));
  return variation;
}

}  // namespace pvcore
