// LADF's training problem, and its three solvers.
#pragma once

#include "pairs/pair_set.hpp"
#include "pvcore/ladf.hpp"

namespace pvcore {

struct LadfProblem {
  LadfProblem(const Dataset& data, const LadfOptions& options, const Execution& execution);

  bool linear() const { return kernel.type == KernelType::kLinear; }
  /// C_i
  double cost(double label) const {
    return options.C * (label > 0 ? options.same_weight : options.different_weight);
  }

  const PairSet& pairs;
  const LadfOptions& options;
  const Execution& execution;
  Mat samples;  ///< As given: the penalty on c ties the problem to their origin.
  RowVec mean;
  double sigma;
  double prior_weight;  ///< f0 = -prior_weight |x - y|^2
  Kernel kernel;
};

LadfResult fit_in_dual(const LadfProblem& problem, const ProgressCallback& progress);
LadfResult fit_semidefinite(const LadfProblem& problem, const ProgressCallback& progress);
LadfResult fit_in_primal(const LadfProblem& problem, const ProgressCallback& progress);

/// For every solver but SMO.
constexpr Index kDefaultMaxIter = 2000;

}  // namespace pvcore
