// A cohort of made-up samples: a mixture of Gaussians along the real ones' leading axes, where
// groups of look-alikes differ, and one smooth Gaussian in all other directions.
#include "pvcore/cohort.hpp"

#include <cmath>

#include "base/checks.hpp"
#include "base/top_k.hpp"
#include "learners/cohort_axes.hpp"
#include "linalg/products.hpp"
#include "linalg/spectral.hpp"
#include "pairs/repeats.hpp"
#include "pvcore/errors.hpp"

namespace pvcore {
namespace {

// The mixture is fitted on at most this many samples for each point drawn. More would add less
// than the noise of the draw takes away.
constexpr Index kSamplesPerPoint = 2;
// The mean size of a component, and the least. A smaller one would give its samples away.
constexpr Index kMeanMembers = 64, kLeastMembers = 16;
// Later steps of k-means move few samples.
constexpr int kSteps = 10;
// A sample this many times the median distance from the median is a fault, which would stretch
// its whole component.
constexpr double kOutlierDistance = 10;
constexpr Index kCentreSamples = 256;  // They place that median well within such a distance.

using Rows = std::vector<Index>;

class Random {
 public:
  explicit Random(std::uint64_t seed) : seed_(seed) {}

  /// `count` different numbers below `total`, or all of them.
  Rows choose(Index count, Index total) {
    Rows chosen;
    for (Index i = 0; i < total && length(chosen) < count; ++i) {
      const auto needed = static_cast<double>(count - length(chosen));
      if (uniform() * static_cast<double>(total - i) < needed) chosen.push_back(i);
    }
    return chosen;
  }

  /// Box and Muller's method: std::normal_distribution differs between libraries.
  Mat normal(Index rows, Index cols) {
    constexpr double kTurn = 6.283185307179586;
    Mat values(rows, cols);
    for (Index i = 0; i < values.size(); i += 2) {
      const double radius = std::sqrt(-2 * std::log(1 - uniform())), angle = kTurn * uniform();
      values.data()[i] = radius * std::cos(angle);
      if (i + 1 < values.size()) values.data()[i + 1] = radius * std::sin(angle);
    }
    return values;
  }

 private:
  double uniform() { return uniform_hash(drawn_++, seed_); }

  std::uint64_t seed_;
  Index drawn_ = 0;
};

double median(Vec values) { return median_of(values.begin(), values.end()); }

// Copies of one sample would pull a component, and so the cohort, toward that very sample.
Mat distinct_rows(const Mat& x) {
  const Samples samples = x;
  const auto before = [&](Index i, Index j) {
    return row_precedes(samples.row(i), samples.row(j));
  };
  const auto equal = [&](Index i, Index j) { return are_equal_rows(samples, {i, j}); };
  Rows rows = first_numbers(x.rows());
  std::sort(rows.begin(), rows.end(), before);
  rows.erase(std::unique(rows.begin(), rows.end(), equal), rows.end());
  return gather(x, rows);
}

Mat without_outliers(const Mat& x) {
  const Mat some = gather(x, Random(0).choose(kCentreSamples, x.rows()));
  RowVec centre(x.cols());
  for (Index j = 0; j < x.cols(); ++j) centre[j] = median(some.col(j));
  const Vec distances = (x.rowwise() - centre).rowwise().norm();
  const double limit = kOutlierDistance * median(distances);
  return gather(x, numbers_where(x.rows(), [&](Index i) { return distances[i] <= limit; }));
}

std::vector<Rows> by_nearest(const Mat& x, const Mat& centres, const Execution& execution) {
  Mat closeness = multiply(Layout::kABt, x, centres, execution);
  closeness.rowwise() -= centres.rowwise().squaredNorm().transpose() / 2;
  std::vector<Rows> parts(centres.rows());
  for (Index i = 0, nearest = 0; i < x.rows(); ++i) {
    closeness.row(i).maxCoeff(&nearest);
    parts[nearest].push_back(i);
  }
  return parts;
}

// Lloyd's algorithm, where a part that is too small loses its centre. It ends with none such.
std::vector<Rows> k_means(const Mat& x, Index k, Random& random, const Execution& execution) {
  const auto too_small = [&](const Rows& part) {
    return length(part) < std::min<Index>(kLeastMembers, x.rows());
  };
  Mat centres = gather(x, random.choose(k, x.rows()));
  for (int step = 0;; ++step) {
    std::vector<Rows> parts = by_nearest(x, centres, execution);
    drop_if(parts, too_small);
    if (step >= kSteps && length(parts) == centres.rows()) return parts;
    centres.setZero(length(parts), x.cols());
    for (Index c = 0; c < centres.rows(); ++c) {
      for (const Index i : parts[c]) centres.row(c) += x.row(i);
      centres.row(c) /= static_cast<double>(parts[c].size());
    }
  }
}

// Turns standard normal rows into a draw from the mixture that k-means finds in `x`. A component's
// covariance is smoothed with the pooled one, which counts as one more member for each column.
void shape_as_mixture(MatRef points, const Mat& x, Index most_components, Random& random,
                      const Execution& execution) {
  const Index k = std::clamp<Index>(x.rows() / kMeanMembers, 1, most_components);
  const std::vector<Rows> parts = k_means(x, k, random, execution);
  Mat means(length(parts), x.cols()), pooled = Mat::Zero(x.cols(), x.cols());
  std::vector<Mat> scatters;
  for (Index c = 0; c < length(parts); ++c) {
    Mat members = gather(x, parts[c]);
    means.row(c) = members.colwise().mean();
    members.rowwise() -= means.row(c);
    scatters.push_back(multiply_symmetric(Layout::kAtB, members, members, execution));
    pooled += scatters.back() / static_cast<double>(x.rows());
  }
  for (Index c = 0, seen = 0, drawn = 0; c < length(parts); ++c) {
    seen += length(parts[c]);
    const Index count = points.rows() * seen / x.rows() - drawn;
    if (count == 0) continue;
    const Mat covariance = (scatters[c] + static_cast<double>(x.cols()) * pooled) /
                           static_cast<double>(length(parts[c]) + x.cols());
    const Spectrum shape = eigenpairs(covariance, execution);
    const Mat factor = shape.values.cwiseMax(0).cwiseSqrt().asDiagonal() * shape.vectors;
    auto own = points.middleRows(drawn, count);
    own = multiply(Layout::kAB, own, factor, execution).rowwise() + means.row(c);
    drawn += count;
  }
}

// Even noise, whose coordinates along the axes are then replaced. Axes of equal variance thus
// leave no trace, even for somebody who knows the seed.
Mat draw_centred(const Mat& x, const CohortOptions& options, Random& random,
                 const Execution& execution) {
  const CohortAxes model = cohort_axes(x, execution);
  const double deviation = std::sqrt(model.rest);
  Mat points = random.normal(options.size, x.cols());
  if (model.axes.rows() == 0) return deviation * points;
  const Mat noise = multiply(Layout::kABt, points, model.axes, execution);
  Mat wanted = noise * model.variances.cwiseSqrt().asDiagonal();
  if (const Index n = model.n_leading; n > 0) {
    wanted.leftCols(n) = noise.leftCols(n);
    shape_as_mixture(wanted.leftCols(n),
                     multiply(Layout::kABt, x, model.axes.topRows(n), execution),
                     options.n_components, random, execution);
  }
  wanted -= deviation * noise;
  points = deviation * points + multiply(Layout::kAB, wanted, model.axes, execution);
  return points;
}

}  // namespace

Matrix draw_cohort(Samples samples, const CohortOptions& options, const Execution& execution) {
  require(options.size >= 2, "the cohort's size must be at least 2, not ", options.size);
  require(options.n_components >= 1, "n_components must be at least 1, not ", options.n_components);
  require(samples.rows() > 0 && samples.cols() > 0, "X is empty, so no cohort can be drawn");
  const double bytes = 8 * static_cast<double>(options.size) * static_cast<double>(samples.cols());
  require<OverBudget>(bytes <= budget_bytes(execution), "a cohort of ", options.size,
                      " samples of ", samples.cols(), " features needs ",
                      std::ceil(bytes / (1 << 20)),
                      " MB, which is beyond memory_mb: draw fewer, or ", kFewerFeatures);
  check_values(samples, "X");

  Random random(options.seed);
  const Index enough = std::max(kSamplesPerPoint * options.size,
                                kMeanMembers * std::min(options.n_components, options.size));
  Mat x = distinct_rows(gather(samples, random.choose(enough, samples.rows())));
  require(x.rows() >= 2, "all samples are the same, so no cohort can be drawn from them");
  x = without_outliers(x);
  RowVec origin = RowVec::Zero(x.cols());  // By rows: a column strides through the memory.
  for (Index i = 0; i < x.rows(); ++i) origin += x.row(i);
  origin /= static_cast<double>(x.rows());
  x.rowwise() -= origin;

  Matrix cohort(options.size, x.cols());
  Eigen::Map<Mat> points(cohort.data(), options.size, x.cols());
  points = draw_centred(x, options, random, execution);
  RowVec ranges = RowVec::Zero(x.cols());
  for (Index i = 1; i < x.rows(); ++i) ranges += (x.row(i) - x.row(0)).cwiseAbs();
  for (Index j = 0; j < x.cols(); ++j) {
    if (ranges[j] == 0) points.col(j).setZero();  // It stays constant.
  }
  points.rowwise() += origin;
  return cohort;
}

}  // namespace pvcore
