// The KKT conditions of LADF's dual, checked on every pair in double precision.
#pragma once

#include "base/top_k.hpp"
#include "ladf/space.hpp"
#include "solvers/smo.hpp"

namespace pvcore {

/// A pair's dual variable is label * alpha, and its gradient is label - f without the bias.
struct KeyedVariable {
  Index key;
  SmoVariable variable;
};

struct KktCheck {
  std::vector<KeyedVariable> support;  ///< The non-zero variables, by ascending key.
  /// Of those at zero, the ones that violate the conditions most, or come nearest to it.
  std::vector<KeyedVariable> violators;
  double bias;
  double violation;  ///< As in smo.hpp, over all pairs.
  double primal, dual;
};

/// Assigns `dual`, whose keys ascend, to the space. Finds up to `n_violators` of each class.
KktCheck check_kkt(const LadfProblem& problem, Space& space, const DualSolution& dual,
                   Index n_violators);

/// Sums C_i max(0, 1 - l_i f_i)
Visitor hinge_loss(const LadfProblem& problem, double bias);

}  // namespace pvcore
