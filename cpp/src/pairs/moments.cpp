#include "pairs/moments.hpp"

#include "linalg/parallel_assign.hpp"
#include "linalg/products.hpp"
#include "pairs/centred_samples.hpp"

namespace pvcore {

Centred centred(const PairSet& pairs, Samples samples) {
  const CentredSamples view(pairs, samples, serial());
  return {view.mean(), view.copy({0, view.rows()}, serial())};
}

const PairSet& training_pairs(const Dataset& data) {
  data.pairs().require_same();
  data.pairs().require_different();
  return data.pairs();
}

PairForm negated_distances(Mat samples) {
  PairForm form{2 * samples, {}, -row_dots(samples, samples)};
  form.right = std::move(samples);
  return form;
}

Mat differences(const PairSet& pairs, const Mat& samples) {
  Mat out(pairs.size(), samples.cols());
  for (Index key = 0; key < pairs.size(); ++key) {
    const auto [i, j] = pairs.pair(key);
    out.row(key) = samples.row(i) - samples.row(j);
  }
  return out;
}

Mat difference_scatter(const MatView& samples, const Vec& degree, MatRef sums,
                       const Execution& execution, Precision precision) {
  parallel_each(samples.rows(), items_per_task(samples.cols()), execution,
                [&](Index i) { sums.row(i) = degree[i] * samples.row(i) - 2 * sums.row(i); });
  const Mat product = multiply(Layout::kAtB, samples, sums, execution, precision);
  return parallel_cast<double>((product + product.transpose()) / 2, execution);
}

double mean_squared_distance(const PairSet& pairs, const Mat& samples, const Execution& execution) {
  const Index d = samples.cols();
  if (pairs.is_listed()) {
    Vec distances(pairs.size());
    parallel_each(pairs.size(), items_per_task(d), execution, [&](Index key) {
      const auto [i, j] = pairs.pair(key);
      distances[key] = squared_distance(samples.row(i).data(), samples.row(j).data(), d);
    });
    return distances.mean();
  }
  // Over the pairs among n samples whose sum is s, |x - y|^2 adds up to n sum(|x|^2) - |s|^2.
  const Vec squares = row_dots(samples, samples, execution);
  const auto sum_within = [&](const Groups& groups) {
    Mat sums = Mat::Zero(groups.count(), d);
    double total = 0;
    for (Index i = 0; i < samples.rows(); ++i) {
      sums.row(groups.of[i]) += samples.row(i);
      total += static_cast<double>(groups.size_at(i)) * squares[i];
    }
    return total - sums.squaredNorm();
  };
  double total = sum_within(pairs.by_group());
  if (!pairs.cameras().empty()) total -= sum_within(pairs.within_groups(pairs.cameras()));
  const double sigma = total / static_cast<double>(pairs.size());
  return sigma > 2e-14 * squares.mean() ? sigma : 0;  // less is rounding error
}

}  // namespace pvcore
