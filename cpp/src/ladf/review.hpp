// The optimality conditions of LADF's dual, checked on every pair in double precision.
#pragma once

#include "base/top_k.hpp"
#include "ladf/space.hpp"
#include "solvers/smo.hpp"

namespace pvcore {

/// A pair's dual variable is label * alpha, and its slope is label - f without the bias.
struct KeyedVariable {
  Index key;
  SmoVariable variable;

  bool is_free() const { return variable.can_rise() && variable.can_fall(); }
};

struct Review {
  std::vector<KeyedVariable> support;  ///< The non-zero variables, by ascending key.
  /// Of those at zero, the ones with the most to gain from rising (same) or falling (different).
  std::vector<KeyedVariable> outsiders;
  double bias;
  /// The largest slope of a variable that can rise, less the smallest of one that can fall.
  double violation;
  double primal, dual;
};

/// Assigns `dual`, whose keys ascend, to the space. Finds up to `n_outsiders` of each class.
Review review(const LadfProblem& problem, Space& space, const DualSolution& dual,
              Index n_outsiders);

/// Sums C_i max(0, 1 - l_i f_i)
Visitor hinge_loss(const LadfProblem& problem, double bias);

}  // namespace pvcore
