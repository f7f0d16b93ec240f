// By the nearest-neighbour chain: walk from group to nearest group until two are each other's
// nearest, join those, and go on from the rest of the walk. Sorted, these are the greedy joins.
#include "grouping/dendrogram.hpp"

#include <utility>

#include "base/lists.hpp"
#include "linalg/blas.hpp"
#include "model/batches.hpp"

namespace pvcore {
namespace {

constexpr Index kDistanceBand = 128;

class Distances {
 public:
  explicit Distances(Index n) : n_(n), values_(n * (n - 1) / 2) {}

  float& operator()(Index a, Index b) {
    const auto [i, j] = std::minmax(a, b);
    return values_[i * (2 * n_ - i - 1) / 2 + j - i - 1];
  }

 private:
  Index n_;
  std::vector<float> values_;  // the upper triangle, row by row
};

/// Each join names a sample of either group. The second stands for both from then on.
std::vector<Dendrogram::Join> chained_joins(Distances& distances, Index n,
                                            const Execution& execution) {
  std::vector<Dendrogram::Join> joins;
  std::vector<Index> open = first_numbers(n), chain;
  std::vector<float> sizes(n, 1);
  while (open.size() > 1) {
    if (chain.empty()) chain.push_back(open[0]);
    // Among equals the way back wins, so that the walk ends.
    const Index a = chain.back(), back = chain.size() > 1 ? chain.end()[-2] : -1;
    Index b = back >= 0 ? back : open[open[0] == a];
    float least = distances(a, b);
    for (const Index other : open) {
      if (other != a && distances(a, other) < least) b = other, least = distances(a, other);
    }
    if (b != back) {
      chain.push_back(b);
      continue;
    }
    chain.resize(chain.size() - 2);
    open.erase(std::find(open.begin(), open.end(), a));
    sizes[b] += sizes[a];
    for (const Index other : open) {
      if (other == b) continue;
      const float from_a = distances(a, other);
      float& mean = distances(b, other);
      // Rounding must not take a mean below both its parts, or the joins would be out of order.
      mean = std::max(mean + sizes[a] / sizes[b] * (from_a - mean), std::min(mean, from_a));
    }
    joins.push_back({a, b, least});
    if (joins.size() % kDistanceBand == 0) poll(execution);
  }
  return joins;
}

}  // namespace

Dendrogram dendrogram_of(const Model& model, Samples samples, Span<const Index> rows,
                         const Execution& execution) {
  const Index n = rows.size();
  const Encoder encoder(model);
  const PairForm encoded = encode_together(encoder, samples, n, rows_in(rows), execution);

  std::vector<double> selves(n);
  for (Index i = 0; i < n; ++i) {
    selves[i] =
        encoder.finish(2 * encoded.self[i] + dot(encoded.left.row(i).data(),
                                                 encoded.right.row(i).data(), encoder.width()));
  }
  const double self_score = median_of(selves.begin(), selves.end());

  Distances distances(n);
  parallel_blocks(n, kDistanceBand, execution, [&](Range band, int) {
    Mat products(band.count, n - band.first);
    gemm<double>(Layout::kABt, encoded.left.middleRows(band.first, band.count),
                 encoded.right.bottomRows(n - band.first), products);
    for (Index i = band.first; i < band.end(); ++i) {
      for (Index j = i + 1; j < n; ++j) {
        const double sum =
            encoded.self[i] + encoded.self[j] + products(i - band.first, j - band.first);
        distances(i, j) = static_cast<float>(std::clamp<double>(self_score - encoder.finish(sum), 0,
                                                                std::numeric_limits<float>::max()));
      }
    }
  });

  std::vector<Dendrogram::Join> joins = chained_joins(distances, n, execution);
  std::stable_sort(joins.begin(), joins.end(),
                   [](const auto& x, const auto& y) { return x.distance < y.distance; });
  std::vector<Index> node_of = first_numbers(n);
  for (Index k = 0; k < n - 1; ++k) {
    joins[k].first = node_of[joins[k].first];
    joins[k].second = std::exchange(node_of[joins[k].second], n + k);
  }
  return {std::move(joins), self_score};
}

}  // namespace pvcore
