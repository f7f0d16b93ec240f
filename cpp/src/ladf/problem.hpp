// LADF's training problem, and its solvers.
#pragma once

#include "ladf/weights.hpp"
#include "pairs/pair_set.hpp"
#include "pvcore/ladf.hpp"
#include "solvers/block_descent.hpp"

namespace pvcore {

/// A prior model as a start for LADF: weights, over the features that `map` makes.
struct QuadraticPrior {
  FeatureMap map;
  Weights weights;
  double bias;  ///< The best one for these weights.
};

struct LadfProblem {
  /// The options' loss and tol are set. A `prior_model` must outlive the problem.
  LadfProblem(const Dataset& data, const LadfOptions& options, const Execution& execution,
              const QuadraticPrior* prior_model = nullptr);

  bool linear() const { return kernel.type == KernelType::kLinear; }
  /// C_i
  double cost(double label) const {
    return options.C * (label > 0 ? options.same_weight : options.different_weight);
  }
  /// w0
  Weights prior() const {
    return prior_model ? prior_model->weights : Weights::distance(samples.cols(), prior_weight);
  }
  /// A model over `samples` as one over the data's own features, which a prior model maps to them.
  Model over_data(const Model& model) const {
    return prior_model ? model.after(prior_model->map, n_features, execution) : model;
  }

  const PairSet& pairs;
  const LadfOptions& options;
  const Execution& execution;
  const QuadraticPrior* prior_model;
  Index n_features;  ///< Of the data.
  Mat samples;       ///< Not centred: the penalty on c ties the problem to their origin.
  RowVec mean;
  double sigma;
  double prior_weight;  ///< f0 = -prior_weight |x - y|^2, unless there is a prior model.
  Kernel kernel;
};

LadfResult fit_in_dual(const LadfProblem& problem, const ProgressCallback& progress);
LadfResult fit_semidefinite(const LadfProblem& problem, const ProgressCallback& progress);
LadfResult fit_in_primal(const LadfProblem& problem, const ProgressCallback& progress);

/// In the primal, on blocks of people. The class weights in `options` are those for `data`.
/// `execution` must outlive the result.
BlockDescent ladf_on_blocks(const Dataset& data, const std::optional<Model>& prior_model,
                            const LadfOptions& options, const Execution& execution);

/// For every exact solver but SMO.
constexpr Index kDefaultMaxIter = 2000;

}  // namespace pvcore
