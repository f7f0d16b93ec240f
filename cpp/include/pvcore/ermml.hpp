// ERMML and ERMML+ (Yang et al., IJCAI 2016): with f = offset * sigma + D_P - D_M, minimise
// sum of w_i loss(l_i f_i) + alpha |M|^2 / 2 + privileged_alpha |P|^2 / 2 over semidefinite M and
// P.
#pragma once

#include <optional>

#include "pvcore/dataset.hpp"
#include "pvcore/loss.hpp"
#include "pvcore/model.hpp"
#include "pvcore/training.hpp"

namespace pvcore {

/// Features that exist only in training, with a row for each of the Dataset's samples.
struct Privileged {
  Samples samples;
  /// By default in proportion to the squared spread of these features, so their unit is immaterial,
  /// and larger where the pairs or the columns are few.
  std::optional<double> alpha;
  /// P starts as this multiple of the identity. The paper has 1.
  double init = 0;
};

/// The settings of `fit_ermml`. Loss, alpha and offset are those of the objective.
///
/// By default M starts from the covariances within and between people, shrunk toward the Euclidean
/// metric, and takes as many steps as held-out people gain by; with fewer than 50 people,
/// none. With fewer than 8 features, `blocks = false`, or any of alpha, offset, accelerated,
/// adaptive_steps, tol, max_iter, validation, prior and early_stopping, it starts from the
/// identity or the prior instead.
struct ErmmlOptions {
  Loss loss = Loss::kLog;
  double alpha = 0;
  double offset = 1;
  /// False gives plain projected gradient descent.
  bool accelerated = true;
  /// False follows the paper's Algorithm 1: L starts at 1e-4 and only grows.
  bool adaptive_steps = true;
  /// Ends when the objective falls by less than this a step, over three steps. By default 0.001.
  /// Training on blocks has no tolerance.
  std::optional<double> tol;
  /// By default 1,000, or on blocks until the objective levels off.
  std::optional<Index> max_iter;
  std::optional<Privileged> privileged;
  /// Held-out people, in place of those that early stopping would take from the data. The fit ends
  /// `patience` steps after their best Roc::log_auc, and returns the model of that step.
  std::optional<Dataset> validation;
  Index patience = 8;
  /// A metric for M to start from, in place of the identity.
  PriorModel prior = {};
  /// Early stopping is the default while alpha, accelerated, adaptive_steps, tol and max_iter are
  /// left as they are, and the data have twice as many rows as features, with 50 identities of
  /// two samples or 200 listed pairs of each class. Blocks are a default with adaptive steps only.
  TrainingOptions training = {};
};

/// The learned metric, and how the solver ended.
struct ErmmlResult {
  Model model;
  Report report;
  Matrix privileged_matrix;  ///< P; empty without privileged features.
};

/// Learns a metric from `data`: by ERMML or, with `options.privileged`, by ERMML+.
ErmmlResult fit_ermml(const Dataset& data, const ErmmlOptions& options = {},
                      const Execution& execution = {}, const ProgressCallback& progress = {});

}  // namespace pvcore
