// The spaces that work by kernel values, and the choice among all of them.
#include "base/checks.hpp"
#include "base/parallel.hpp"
#include "kernel/base_kernel.hpp"
#include "ladf/space.hpp"

namespace pvcore {
namespace {

constexpr double kGramMatrices = 3;  // the form's two sides, and SMO's share
constexpr double kGramShare = 0.75;  // of memory_mb that those may take
// With more samples than this for each feature, the Gram matrix costs more than the weights.
constexpr double kGramSamplesPerFeature = 3;
constexpr Index kTileEdge = 1024;  // pairs; enough for BLAS to reach its speed, in 8 MB

// The learned form in kernel values: A = diag(degree / 2), c = degree, and half of each coefficient
// on either side of B's diagonal.
SparseQuadratic kernel_form(std::vector<IndexPair> index, const DualSolution& dual, Index size) {
  SparseQuadratic form{std::vector<double>(size), std::move(index), {}, std::vector<double>(size)};
  for (Index k = 0; k < length(form.b_index); ++k) {
    form.b_values.push_back(dual.coefficients[k] / 2);
    for (const Index s : {form.b_index[k].first, form.b_index[k].second}) {
      form.a[s] += dual.coefficients[k] / 2;
      form.c[s] += dual.coefficients[k];
    }
  }
  return form;
}

Model kernel_model(const LadfProblem& problem, const DualSolution& dual, double bias) {
  Renumbered local = renumber(pairs_of(problem.pairs, dual.keys));
  if (local.rows.empty()) local.rows = {0};
  Term term{{KernelValues{problem.kernel, to_matrix(gather(Samples(problem.samples), local.rows))}},
            kernel_form(std::move(local.index), dual, length(local.rows))};
  return {problem.samples.cols(), {std::move(term)}, bias};
}

// form.left is the Gram matrix G, and form.right is G B.
class GramSpace final : public FormSpace {
 public:
  explicit GramSpace(const LadfProblem& problem) : FormSpace(problem) {
    const Index m = problem.samples.rows();
    require_matrices(kGramMatrices, m, "use fewer samples, listed pairs or the linear kernel",
                     problem.execution);
    form_.left = kernel_matrix(problem.kernel, problem.samples, problem.samples, problem.execution);
    form_.right.resize(m, m);
    form_.self.resize(m);
  }

  const Mat* gram() const override { return &form_.left; }

  double assign(const DualSolution& dual) override {
    const Index m = form_.left.rows(), n = length(dual.keys);
    const SparseQuadratic learned = kernel_form(pairs_of(problem_.pairs, dual.keys), dual, m);
    parallel_each(m, items_per_task(2 * (n + m)), problem_.execution,
                  [&](Index i) { fill_row(learned, i); });
    const Blocks blocks(n, items_per_task(m));
    Vec norms = Vec::Zero(blocks.count());
    parallel_for(blocks.count(), problem_.execution, [&](Index b, int) {
      for (Index k = blocks[b].first; k < blocks[b].end(); ++k) {
        norms[b] += dual.coefficients[k] * form_(learned.b_index[k]);
      }
    });
    // The prior is -weight (G_ii + G_jj - 2 G_ij).
    form_.self -= problem_.prior_weight * form_.left.diagonal();
    form_.right.diagonal().array() += 2 * problem_.prior_weight;
    return norms.sum();
  }

  Model model(const DualSolution& dual, double bias) const override {
    if (!problem_.linear()) return kernel_model(problem_, dual, bias);
    return problem_.prior().plus(learned_weights(problem_, dual)).model(problem_.mean, bias);
  }

 private:
  void fill_row(const SparseQuadratic& learned, Index i) {
    const auto values = form_.left.row(i);
    form_.self[i] = values.dot(values.cwiseProduct(view(learned.a)) / 2 + view(learned.c));
    auto out = form_.right.row(i);
    out.setZero();
    for (Index k = 0; k < length(learned.b_index); ++k) {
      const auto [p, q] = learned.b_index[k];
      out[p] += learned.b_values[k] * values[q];
      out[q] += learned.b_values[k] * values[p];
    }
  }
};

// For listed pairs over too many samples for a Gram matrix: f = K coefficients, a tile at a time.
class StreamedSpace final : public ValueSpace {
 public:
  explicit StreamedSpace(const LadfProblem& problem)
      : ValueSpace(problem), index_(pairs_of(problem.pairs, first_numbers(problem.pairs.size()))) {}

  double assign(const DualSolution& dual) override {
    const std::vector<IndexPair> support = pairs_of(problem_.pairs, dual.keys);
    const Blocks rows(length(index_), kTileEdge), cols(length(support), kTileEdge);
    values_.setZero();
    Mat tile;
    for (Index t = 0; t < rows.count() * cols.count(); ++t) {
      const Range r = rows[t / cols.count()], c = cols[t % cols.count()];
      tile.resize(r.count, c.count);
      pair_gram<double>({problem_.samples, {&index_[r.first], r.count}},
                        {problem_.samples, {&support[c.first], c.count}}, problem_.kernel,
                        {tile.data(), tile.size()}, problem_.execution);
      values_.segment(r.first, r.count) +=
          tile * view(dual.coefficients).segment(c.first, c.count).transpose();
    }
    double norm = 0;
    for (Index k = 0; k < length(support); ++k) norm += dual.coefficients[k] * value(dual.keys[k]);
    return norm;
  }

  Model model(const DualSolution& dual, double bias) const override {
    return kernel_model(problem_, dual, bias);
  }

 private:
  std::vector<IndexPair> index_;
};

}  // namespace

std::unique_ptr<Space> quickest_space(const LadfProblem& problem) {
  const auto m = static_cast<double>(problem.samples.rows());
  const auto d = static_cast<double>(problem.samples.cols());
  const auto n = static_cast<double>(problem.pairs.size());
  const bool gram_fits =
      kGramMatrices * m * m * sizeof(double) < kGramShare * budget_bytes(problem.execution);
  // Scoring every pair costs n m by the Gram matrix, and n d + 4 m d^2 by weights.
  const bool gram_pays = m <= kGramSamplesPerFeature * d && n * m < n * d + 4 * m * d * d;
  if (problem.prior_model || (problem.linear() && !(gram_fits && gram_pays))) {
    if (problem.pairs.is_listed() && n <= m) return listed_space(problem);
    return std::make_unique<FeatureSpace>(problem);
  }
  if (!gram_fits && problem.pairs.is_listed()) return std::make_unique<StreamedSpace>(problem);
  return std::make_unique<GramSpace>(problem);
}

}  // namespace pvcore
