#include "pairs/centred_samples.hpp"

#include "base/buffer.hpp"

namespace pvcore {
namespace {

// Calls `use` with the one row of x, as doubles.
template <class Use>
void with_values(Samples x, const Use& use) {
  x.floats() ? use(Eigen::Map<const Eigen::RowVectorXf>(x.floats(), x.cols()).cast<double>())
             : use(Eigen::Map<const RowVec>(x.doubles(), x.cols()));
}

}  // namespace

CentredSamples::CentredSamples(const PairSet& pairs, Samples samples, const Execution& execution,
                               bool unit_length)
    : samples_(samples), order_(pairs.rows().data()), n_rows_(length(pairs.rows())), mean_(cols()) {
  // Taken about the first sample, the mean of a constant column is exact.
  sample(0).copy_row(0, mean_.data());
  if (unit_length) {
    scales_.resize(n_rows_);
    parallel_each(n_rows_, items_per_task(cols()), execution, [&](Index i) {
      with_values(sample(i), [&](const auto& x) {
        double norm = x.norm();
        if (norm < 1e-140) norm = RowVec(x).stableNorm();  // its square underflows

        scales_[i] = norm >= std::numeric_limits<double>::min() ? 1 / norm : 0;
      });
    });
    mean_ *= scales_[0];
  }
  const Vec weights = pairs.multiplicity();
  constexpr Index kMinRows = 256;  // keeps the partial sums small beside the samples
  const Blocks blocks(n_rows_, std::max(items_per_task(cols()), kMinRows));
  Mat sums = Mat::Zero(blocks.count(), cols());
  parallel_for(blocks.count(), execution, [&](Index b, int) {
    const Range rows = blocks[b];
    for (Index i = rows.first; i < rows.end(); ++i) add_row(i, weights[i], sums.row(b).data());
  });
  mean_ += sums.colwise().sum() / weights.sum();
}

CentredSamples::CentredSamples(const Mat& rows)
    : samples_(rows), n_rows_(rows.rows()), mean_(RowVec::Zero(rows.cols())) {}

void CentredSamples::copy_row(Index i, double* out) const {
  const Samples x = sample(i);
  if (scales_.size() > 0) {
    Eigen::Map<RowVec> row(out, cols());
    return with_values(x, [&](const auto& values) { row = scales_[i] * values - mean_; });
  }
  x.floats() ? subtract(x.floats(), mean_.data(), out, cols())
             : subtract(x.doubles(), mean_.data(), out, cols());
}

void CentredSamples::add_row(Index i, double weight, double* out) const {
  const Samples x = sample(i);
  if (scales_.size() > 0) {
    Eigen::Map<RowVec> row(out, cols());
    return with_values(x,
                       [&](const auto& values) { row += weight * (scales_[i] * values - mean_); });
  }
  x.floats() ? add_scaled_difference(weight, x.floats(), mean_.data(), out, cols())
             : add_scaled_difference(weight, x.doubles(), mean_.data(), out, cols());
}

void CentredSamples::prefetch(Index i) const {
  constexpr Index kLine = 64, kMaxBytes = 1024;  // further on, the processor reads ahead by itself
  const Samples x = sample(i);
  const void* start = x.floats() ? static_cast<const void*>(x.floats()) : x.doubles();
  const Index bytes =
      std::min<Index>(cols() * (x.floats() ? sizeof(float) : sizeof(double)), kMaxBytes);
  for (Index at = 0; at < bytes; at += kLine) prefetch_line(static_cast<const char*>(start) + at);
}

Mat CentredSamples::copy(Range rows, const Execution& execution) const {
  Mat out(rows.count, cols());
  ask_for_huge_pages(out.data(), out.size());
  parallel_each(rows.count, items_per_task(cols()), execution,
                [&](Index i) { copy_row(rows.first + i, out.row(i).data()); });
  return out;
}

}  // namespace pvcore
