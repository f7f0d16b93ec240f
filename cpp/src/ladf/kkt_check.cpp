#include "ladf/kkt_check.hpp"

#include "base/checks.hpp"
#include "base/parallel.hpp"

namespace pvcore {
namespace {

KeyedVariable variable_of(const LadfProblem& problem, Index key, double value, double gradient) {
  const double label = problem.pairs.label(key), bound = label * problem.cost(label);
  return {key, {value, std::min(bound, 0.0), std::max(bound, 0.0), gradient}};
}

std::vector<KeyedVariable> support_of(const LadfProblem& problem, const Space& space,
                                      const DualSolution& dual) {
  std::vector<KeyedVariable> support(dual.keys.size());
  const Index limit = items_per_task(problem.samples.cols());
  parallel_each(length(support), limit, problem.execution, [&](Index k) {
    const Index key = dual.keys[k];
    const double gradient = problem.pairs.label(key) - space.value(key);
    support[k] = variable_of(problem, key, dual.coefficients[k], gradient);
  });
  return support;
}

// One pass over the pairs: fills in the violators, and returns the hinge loss at the bias.
double find_violators(const LadfProblem& problem, const Space& space, const DualSolution& dual,
                      Index count, KktCheck& result) {
  const auto workers = static_cast<std::size_t>(thread_count(problem.execution));
  std::vector<TopK> same(workers, TopK(count)), different(workers, TopK(count));
  const double bias = result.bias;
  const auto visit = [&](const Run& run) {
    double loss = 0;
    for (Index k = 0; k < run.size; ++k) {
      const double label = run.labels[k], gain = 1 - label * run.values[k];  // label * gradient
      if (gain > label * bias) loss += problem.cost(label) * (gain - label * bias);
      TopK& best = (label > 0 ? same : different)[run.worker];
      const Index key = run.first_key + k;
      if (gain >= best.cutoff() && !std::binary_search(dual.keys.begin(), dual.keys.end(), key)) {
        best.offer(gain, key);
      }
    }
    return loss;
  };
  const double loss = space.visit(visit);
  for (auto* kind : {&same, &different}) {
    for (const auto [gain, key] : merged(*kind)) {
      result.violators.push_back(variable_of(problem, key, 0, problem.pairs.label(key) * gain));
    }
  }
  return loss;
}

}  // namespace

KktCheck check_kkt(const LadfProblem& problem, Space& space, const DualSolution& dual,
                   Index n_violators) {
  const double squared_norm = space.assign(dual);
  KktCheck result{support_of(problem, space, dual), {}, 0, 0, 0, squared_norm / 2};
  double n_free = 0;
  for (const KeyedVariable& item : result.support) {
    result.dual += item.variable.value * item.variable.gradient;
    if (item.variable.is_free()) result.bias += (item.variable.gradient - result.bias) / ++n_free;
  }
  double loss = find_violators(problem, space, dual, n_violators, result);

  GradientRange range;
  for (const auto* group : {&result.support, &result.violators}) {
    for (const KeyedVariable& item : *group) range.add(item.variable);
  }
  result.violation = range.violation();
  require(std::isfinite(result.violation + result.dual),
          "the computation overflowed: scale the features with Whitener");
  if (n_free == 0) {
    result.bias = range.middle();  // of the feasible interval
    loss = space.visit(hinge_loss(problem, result.bias));
  }
  result.primal = squared_norm / 2 + loss;
  return result;
}

Visitor hinge_loss(const LadfProblem& problem, double bias) {
  return [&problem, bias](const Run& run) {
    double loss = 0;
    for (Index k = 0; k < run.size; ++k) {
      const double shortfall = 1 - run.labels[k] * (run.values[k] + bias);
      if (shortfall > 0) loss += problem.cost(run.labels[k]) * shortfall;
    }
    return loss;
  };
}

}  // namespace pvcore
