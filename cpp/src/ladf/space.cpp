#include "ladf/space.hpp"

#include "base/checks.hpp"
#include "base/parallel.hpp"
#include "kernel/base_kernel.hpp"

namespace pvcore {
namespace {

constexpr double kGramMatrices = 3;  // the form's two sides, and SMO's share

Weights learned_weights(const LadfProblem& problem, const DualSolution& dual) {
  if (dual.keys.empty()) return Weights::distance(problem.samples.cols(), 0);
  Neighbours near;
  accumulate(pairs_of(problem.pairs, dual.keys), dual.coefficients.data(), problem.samples,
             problem.execution, near);
  return Weights::combination(problem.samples, near, problem.execution);
}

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

// form.left is the Gram matrix G, and form.right is G B.
class GramSpace final : public Space {
 public:
  explicit GramSpace(const LadfProblem& problem) : problem_(problem) {
    const Index m = problem.samples.rows();
    require_matrices(kGramMatrices, m, "use fewer samples, or the linear kernel",
                     problem.execution);
    form_.left = kernel_matrix(problem.kernel, problem.samples, problem.samples, problem.execution);
    form_.right.resize(m, m);
    form_.self.resize(m);
  }

  const Mat* gram() const override { return &form_.left; }

  double assign(const DualSolution& dual) override {
    const Index m = form_.left.rows(), n = length(dual.keys);
    const SparseQuadratic learned = kernel_form(pairs_of(problem_.pairs, dual.keys), dual, m);
    parallel_blocks(m, items_per_task(2 * (n + m)), problem_.execution, [&](Range rows, int) {
      for (Index i = rows.first; i < rows.end(); ++i) fill_row(learned, i);
    });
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
    const Index d = problem_.samples.cols();
    if (problem_.linear()) {
      const Weights prior = Weights::distance(d, problem_.prior_weight);
      return prior.plus(learned_weights(problem_, dual)).model(problem_.mean, bias);
    }
    Renumbered local = renumber(pairs_of(problem_.pairs, dual.keys));
    if (local.rows.empty()) local.rows = {0};
    const Samples samples(problem_.samples);
    Term term{{KernelValues{problem_.kernel, to_matrix(gather(samples, local.rows))}},
              kernel_form(std::move(local.index), dual, length(local.rows))};
    return {d, {std::move(term)}, bias};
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

  const LadfProblem& problem_;
};

}  // namespace

FeatureSpace::FeatureSpace(const LadfProblem& problem)
    : prior(Weights::distance(problem.samples.cols(), problem.prior_weight)), problem_(problem) {
  form_.right = problem.samples;
}

double FeatureSpace::assign(const DualSolution& dual) {
  learned_ = learned_weights(problem_, dual);
  const Weights total = prior.plus(learned_);
  const double scale = total.b(0, 0) / 2;
  if (total.plus(Weights::distance(total.c.size(), scale), -1).squared_norm() == 0) {
    form_.left = 2 * scale * form_.right;  // the usual start, which needs no matrix product
    form_.self = -scale * form_.right.rowwise().squaredNorm();
  } else {
    total.fill(form_, problem_.execution);
  }
  return learned_.squared_norm();
}

Model FeatureSpace::model(const DualSolution&, double bias) const {
  return prior.plus(learned_).model(problem_.mean, bias);
}

std::unique_ptr<Space> quickest_space(const LadfProblem& problem) {
  const auto m = static_cast<double>(problem.samples.rows());
  const auto d = static_cast<double>(problem.samples.cols());
  const auto n = static_cast<double>(problem.pairs.size());
  // Scoring every pair costs n m by the Gram matrix, and n d + 4 m d^2 by weights.
  const bool gram_pays =
      m <= 3 * d && n * m < n * d + 4 * m * d * d &&
      kGramMatrices * m * m * sizeof(double) < budget_bytes(problem.execution) / 2;
  if (gram_pays || !problem.linear()) return std::make_unique<GramSpace>(problem);
  return std::make_unique<FeatureSpace>(problem);
}

std::vector<IndexPair> pairs_of(const PairSet& pairs, const std::vector<Index>& keys) {
  std::vector<IndexPair> index;
  index.reserve(keys.size());
  for (const Index key : keys) index.push_back(pairs.pair(key));
  return index;
}

}  // namespace pvcore
