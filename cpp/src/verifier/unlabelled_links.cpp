#include "verifier/unlabelled_links.hpp"

#include "base/checks.hpp"
#include "base/top_k.hpp"
#include "grouping/own_cut.hpp"
#include "learners/shrinkage.hpp"
#include "linalg/products.hpp"

namespace pvcore {
namespace {

constexpr Index kNeighbourBand = 128;

}  // namespace

std::vector<IndexPair> mutual_neighbours(const Mat& points, Span<const Index> cameras,
                                         const Execution& execution) {
  const Index n = points.rows();
  const RowVec mean = points.colwise().mean();
  const Dense<float> centred = (points.rowwise() - mean).cast<float>();
  const Eigen::VectorXf squares = centred.rowwise().squaredNorm();
  // A burst would fill its members' lists, and shows nothing of how a person varies.
  const double least = kNearDuplicate * 2 * squares.mean();
  std::vector<std::vector<Index>> nearest(n);
  parallel_blocks(n, kNeighbourBand, execution, [&](Range band, int) {
    Dense<float> products(band.count, n);
    gemm<float>(Layout::kABt, centred.middleRows(band.first, band.count), centred, products);
    for (Index i = band.first; i < band.end(); ++i) {
      TopK best(kLinkedNeighbours);
      for (Index j = 0; j < n; ++j) {
        const double distance = squares[i] + squares[j] - 2 * products(i - band.first, j);
        if (-distance < best.cutoff() || distance <= least) continue;
        if (cameras.empty() ? i != j : cameras[i] != cameras[j]) best.offer(-distance, j);
      }
      for (const Ranked& other : best.sorted()) nearest[i].push_back(other.key);
    }
  });
  std::vector<IndexPair> links;
  for (Index i = 0; i < n; ++i) {
    for (const Index j : nearest[i]) {
      if (i < j && std::count(nearest[j].begin(), nearest[j].end(), i)) links.push_back({i, j});
    }
  }
  return links;
}

double people_behind(const std::vector<IndexPair>& links, Index n_rows) {
  std::vector<double> degrees(n_rows);
  for (const auto [i, j] : links) ++degrees[i], ++degrees[j];
  double people = 0;
  for (const double degree : degrees) people += degree > 0 ? 1 / (degree + 1) : 0;
  return people;
}

Model plda_of_links(const Mat& unit, const std::vector<IndexPair>& links,
                    const std::vector<bool>& used, double n_people, const Execution& execution) {
  const auto n_used = static_cast<double>(std::count(used.begin(), used.end(), true));
  RowVec mean = RowVec::Zero(unit.cols());
  for (Index i = 0; i < unit.rows(); ++i) {
    if (used[i]) mean += unit.row(i) / n_used;
  }
  // The sum of (x - y)(x - y)' over the links is X'LX, with the Laplacian L of their graph.
  Mat centred = Mat::Zero(unit.rows(), unit.cols()), pulled = centred;
  for (Index i = 0; i < unit.rows(); ++i) {
    if (used[i]) centred.row(i) = unit.row(i) - mean;
  }
  double n_links = 0;
  for (const auto [i, j] : links) {
    if (!used[i] || !used[j]) continue;
    pulled.row(i) += unit.row(i) - unit.row(j);
    pulled.row(j) += unit.row(j) - unit.row(i);
    ++n_links;
  }
  const auto times = [&](const Mat& other, double factor) -> Mat {
    return factor * multiply_symmetric(Layout::kAtB, centred, other, execution);
  };
  Scatters scatters(mean, times(pulled, 1 / n_links), times(centred, 2 / (n_used - 1)), n_people);
  return ShrunkScatters(std::move(scatters), ShrunkScatters::Score::kLikelihoodRatio, execution)
      .model(1, execution);
}

}  // namespace pvcore
