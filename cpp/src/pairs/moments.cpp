#include "pairs/moments.hpp"

#include "linalg/products.hpp"

namespace pvcore {

Centred centred(const PairSet& pairs, Samples samples) {
  Mat rows = gather(samples, pairs.rows());
  // Taken about the first sample, the mean of a constant column is exact.
  const RowVec first = rows.row(0);
  rows.rowwise() -= first;
  const Vec weights = pairs.multiplicity();
  RowVec shift = RowVec::Zero(rows.cols());
  for (Index i = 0; i < rows.rows(); ++i) {
    add_scaled(weights[i], rows.row(i).data(), shift.data(), rows.cols());
  }
  shift /= weights.sum();
  rows.rowwise() -= shift;
  return {first + shift, std::move(rows)};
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

Mat differences(const PairSet& pairs, const Mat& samples, std::optional<double> label) {
  Mat out(label ? (*label > 0 ? pairs.n_same() : pairs.n_different()) : pairs.size(),
          samples.cols());
  for (Index key = 0, row = 0; key < pairs.size(); ++key) {
    if (label && pairs.label(key) != *label) continue;
    const auto [i, j] = pairs.pair(key);
    out.row(row++) = samples.row(i) - samples.row(j);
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
  return symmetrised(multiply(Layout::kAtB, samples, sums, execution, precision));
}

Mat class_scatter(const PairSet& pairs, const Mat& samples, bool same, const Execution& execution) {
  const Index count = same ? pairs.n_same() : pairs.n_different();
  const double weight = 1.0 / static_cast<double>(count);
  if (pairs.is_listed() && count <= samples.rows()) {
    const Mat rows = differences(pairs, samples, same ? 1 : -1);
    return weight * multiply_symmetric(Layout::kAtB, rows, rows, execution);
  }
  Neighbours near = pairs.by_class(samples, same ? weight : 0, same ? 0 : weight, execution);
  return difference_scatter(samples, near.degree, near.sums, execution);
}

double mean_squared_distance(const PairSet& pairs, const Mat& samples, const Execution& execution) {
  const double weight = 1.0 / static_cast<double>(pairs.size());
  const Neighbours near = pairs.by_class(samples, weight, weight, execution);
  const double lengths = near.degree.dot(row_dots(samples, samples));
  const double sigma = lengths - 2 * row_dots(samples, near.sums).sum();
  return sigma > 1e-14 * lengths ? sigma : 0;  // less is rounding error
}

}  // namespace pvcore
