#include "linalg/outer_products.hpp"

#include <cmath>

#include "base/loops.hpp"
#include "linalg/products.hpp"

namespace pvcore {
namespace {

// Vectors made at a time: enough for BLAS to reach its speed, and few enough to stay in cache.
constexpr Index kOuterChunk = 256;
// With fewer vectors than this to a run of equal weights, adding each run's product to every sum
// costs more than one product for each sum.
constexpr Index kMinRun = 64;
// Threads share out the vectors if that makes this many parts, and otherwise the tiles of the sums.
constexpr Index kMinOuterParts = 4, kMaxOuterParts = 32;
// Vectors in a part for each feature, which keeps the parts' sums small beside the input.
constexpr Index kPartDepth = 32;

// The upper triangles of the sums over some of the vectors.
class PartialSums {
 public:
  /// Products are shared out in tiles under `tiled`; if that is null, each is one call of BLAS.
  PartialSums(const Mat& weights, Index width, const Execution* tiled)
      : weights_(weights), tiled_(tiled), sums_(weights.cols(), Mat::Zero(width, width)) {}

  /// `vectors` are those numbered from `first`.
  void add(const MatView& vectors, Index first) {
    std::vector<Range> runs;
    for (Index i = 0; i < vectors.rows(); ++i) {
      if (i == 0 || weights_.row(first + i) != weights_.row(first + i - 1)) runs.push_back({i, 0});
      ++runs.back().count;
    }
    if (runs.size() > 1 && static_cast<Index>(runs.size()) * kMinRun > vectors.rows()) {
      return add_one_by_one(vectors, first);
    }
    for (const Range run : runs) {
      add_run(vectors.middleRows(run.first, run.count), weights_.row(first + run.first));
    }
  }

  std::vector<Mat> finish() {
    end_run();
    return std::move(sums_);
  }

 private:
  void add_product(const MatView& vectors, double scale, Mat& sum) const {
    if (vectors.rows() == 0) return;
    tiled_ ? add_gram(vectors, scale, sum, *tiled_)
           : syrk<double>(Layout::kAtB, vectors, sum, scale, 1);
  }

  void add_run(const MatView& vectors, const RowVec& weights) {
    if (weights.isZero(0)) return;
    if (sums_.size() == 1) return add_product(vectors, weights[0], sums_[0]);
    if (run_weights_.size() == 0 || weights != run_weights_) {
      end_run();
      run_weights_ = weights;
      run_sum_.setZero(vectors.cols(), vectors.cols());
    }
    add_product(vectors, 1, run_sum_);
  }

  void end_run() {
    const Index width = run_sum_.cols();
    for (Index k = 0; k < run_weights_.size(); ++k) {
      for (Index i = 0; i < width; ++i) {
        add_scaled(run_weights_[k], &run_sum_(i, i), &sums_[k](i, i), width - i);
      }
    }
  }

  // w v v' is plus or minus u u', with u = sqrt(|w|) v.
  void add_one_by_one(const MatView& vectors, Index first) {
    scaled_.resize(vectors.rows(), vectors.cols());
    for (Index k = 0; k < weights_.cols(); ++k) {
      for (const double sign : {1.0, -1.0}) {
        Index count = 0;
        for (Index i = 0; i < vectors.rows(); ++i) {
          const double weight = sign * weights_(first + i, k);
          if (weight > 0) scaled_.row(count++) = std::sqrt(weight) * vectors.row(i);
        }
        add_product(scaled_.topRows(count), sign, sums_[k]);
      }
    }
  }

  const Mat& weights_;
  const Execution* tiled_;
  std::vector<Mat> sums_;
  Mat run_sum_, scaled_;
  RowVec run_weights_;
};

}  // namespace

std::vector<Mat> sum_outer_products(const VectorStream& vectors, const Mat& weights,
                                    const Execution& execution) {
  const Index width = vectors.width;
  const Index most_parts = vectors.count / std::max(kPartDepth * width, 4 * kOuterChunk);
  const bool by_parts = most_parts >= kMinOuterParts;
  const Index n_parts =
      by_parts ? std::min(most_parts / kMinOuterParts * kMinOuterParts, kMaxOuterParts) : 1;
  const Blocks parts(vectors.count, std::max<Index>(ceil_div(vectors.count, n_parts), 1));
  const Execution within_part = by_parts ? serial() : execution;

  std::vector<std::vector<Mat>> partial(parts.count());
  parallel_for(parts.count(), execution, [&](Index p, int worker) {
    PartialSums sums(weights, width, by_parts ? nullptr : &execution);
    const Blocks chunks(parts[p].count, by_parts ? kOuterChunk : 4 * kOuterChunk);
    Mat chunk(chunks.max_size(), width);
    for (Index c = 0; c < chunks.count(); ++c) {
      if (worker == 0) poll(execution);
      const Index first = parts[p].first + chunks[c].first, count = chunks[c].count;
      parallel_each(count, items_per_task(vectors.cost * width), within_part,
                    [&](Index i) { vectors.make(first + i, chunk.row(i).data()); });
      sums.add(chunk.topRows(count), first);
    }
    partial[p] = sums.finish();
  });

  if (partial.empty()) return std::vector<Mat>(weights.cols(), Mat::Zero(width, width));
  std::vector<Mat> sums = std::move(partial[0]);
  for (Index k = 0; k < weights.cols(); ++k) {
    for (Index p = 1; p < parts.count(); ++p) sums[k] += partial[p][k];
    mirror<double>({{0, width}, {0, width}}, sums[k]);
  }
  return sums;
}

Mat sum_outer_products(const VectorStream& vectors, const Execution& execution) {
  return std::move(sum_outer_products(vectors, Mat::Ones(vectors.count, 1), execution)[0]);
}

}  // namespace pvcore
