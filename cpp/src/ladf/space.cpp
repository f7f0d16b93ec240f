#include "ladf/space.hpp"

namespace pvcore {

Weights learned_weights(const LadfProblem& problem, const DualSolution& dual) {
  if (dual.keys.empty()) return Weights::distance(problem.samples.cols(), 0);
  Neighbours near;
  accumulate(pairs_of(problem.pairs, dual.keys), dual.coefficients.data(), problem.samples,
             problem.execution, near);
  return Weights::combination(problem.samples, near, problem.execution);
}

FeatureSpace::FeatureSpace(const LadfProblem& problem)
    : FormSpace(problem), prior(problem.prior()) {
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

std::vector<IndexPair> pairs_of(const PairSet& pairs, const std::vector<Index>& keys) {
  std::vector<IndexPair> index;
  index.reserve(keys.size());
  for (const Index key : keys) index.push_back(pairs.pair(key));
  return index;
}

}  // namespace pvcore
