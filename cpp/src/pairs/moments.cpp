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
  parallel_blocks(samples.rows(), items_per_task(samples.cols()), execution, [&](Range rows, int) {
    for (Index i = rows.first; i < rows.end(); ++i) {
      sums.row(i) = degree[i] * samples.row(i) - 2 * sums.row(i);
    }
  });
  const Mat product = multiply(Layout::kAtB, samples, sums, execution, precision);
  return parallel_cast<double>((product + product.transpose()) / 2, execution);
}

double mean_squared_distance(const PairSet& pairs, const Mat& samples, const Execution& execution) {
  const double weight = 1.0 / static_cast<double>(pairs.size());
  const Neighbours near = pairs.by_class(samples, weight, weight, execution);
  const double lengths = near.degree.dot(row_dots(samples, samples));
  const double sigma = lengths - 2 * row_dots(samples, near.sums).sum();
  return sigma > 1e-14 * lengths ? sigma : 0;  // less is rounding error
}

}  // namespace pvcore
