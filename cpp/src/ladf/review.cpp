#include "ladf/review.hpp"

#include "base/checks.hpp"
#include "base/parallel.hpp"

namespace pvcore {
namespace {

KeyedVariable variable_of(const LadfProblem& problem, Index key, double value, double slope) {
  const double label = problem.pairs.label(key), bound = label * problem.cost(label);
  return {key, {value, std::min(bound, 0.0), std::max(bound, 0.0), slope}};
}

std::vector<KeyedVariable> support_of(const LadfProblem& problem, const Space& space,
                                      const DualSolution& dual) {
  std::vector<KeyedVariable> support(dual.keys.size());
  parallel_blocks(length(support), items_per_task(problem.samples.cols()), problem.execution,
                  [&](Range range, int) {
                    for (Index k = range.first; k < range.end(); ++k) {
                      const Index key = dual.keys[k];
                      const double slope = problem.pairs.label(key) - space.value(key);
                      support[k] = variable_of(problem, key, dual.coefficients[k], slope);
                    }
                  });
  return support;
}

// One pass over the pairs: fills in the outsiders, and returns the hinge loss at the bias.
double find_outsiders(const LadfProblem& problem, const Space& space, const DualSolution& dual,
                      Index count, Review& result) {
  const auto workers = static_cast<std::size_t>(thread_count(problem.execution));
  std::vector<TopK> same(workers, TopK(count)), different(workers, TopK(count));
  const double bias = result.bias;
  const auto visit = [&](const Run& run) {
    TopK &rising = same[run.worker], &falling = different[run.worker];
    double loss = 0;
    for (Index k = 0; k < run.size; ++k) {
      const double label = run.labels[k], gain = 1 - label * run.values[k];  // label * slope
      if (gain > label * bias) loss += problem.cost(label) * (gain - label * bias);
      TopK& best = label > 0 ? rising : falling;
      const Index key = run.first_key + k;
      if (gain >= best.bar() && !std::binary_search(dual.keys.begin(), dual.keys.end(), key)) {
        best.offer(gain, key);
      }
    }
    return loss;
  };
  const double loss = space.visit(visit);
  for (auto* kind : {&same, &different}) {
    for (const auto [gain, key] : merged(*kind)) {
      result.outsiders.push_back(variable_of(problem, key, 0, problem.pairs.label(key) * gain));
    }
  }
  return loss;
}

}  // namespace

Review review(const LadfProblem& problem, Space& space, const DualSolution& dual,
              Index n_outsiders) {
  const double squared_norm = space.assign(dual);
  Review result{support_of(problem, space, dual), {}, 0, 0, 0, squared_norm / 2};
  double n_free = 0;
  for (const KeyedVariable& item : result.support) {
    result.dual += item.variable.value * item.variable.slope;
    if (item.is_free()) result.bias += (item.variable.slope - result.bias) / ++n_free;
  }
  double loss = find_outsiders(problem, space, dual, n_outsiders, result);

  double highest = -kInfinity, lowest = kInfinity;
  for (const auto* group : {&result.support, &result.outsiders}) {
    for (const auto& [key, variable] : *group) {
      if (variable.can_rise()) highest = std::max(highest, variable.slope);
      if (variable.can_fall()) lowest = std::min(lowest, variable.slope);
    }
  }
  result.violation = highest - lowest;
  require(std::isfinite(result.violation + result.dual),
          "the computation overflowed: scale the features with Whitener");
  if (n_free == 0) {
    result.bias = (highest + lowest) / 2;  // the middle of the feasible interval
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
