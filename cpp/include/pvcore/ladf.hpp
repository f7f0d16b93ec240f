// LADF (Li et al., CVPR 2013): f(x, y) = x'Ax/2 + y'Ay/2 + x'By + c'(x + y) + b, minimising
// (|A - A0|^2 + |B - B0|^2 + |c|^2) / 2 + sum of C_i loss(l_i f_i).
#pragma once

#include <optional>
#include <type_traits>
#include <utility>
#include <vector>

#include "pvcore/dataset.hpp"
#include "pvcore/loss.hpp"
#include "pvcore/model.hpp"
#include "pvcore/training.hpp"

namespace pvcore {

/// The non-zero dual variables of a fit.
struct DualSolution {
  std::vector<Index> keys;           ///< For Dataset::pair; with max_pairs, of the sampled set.
  std::vector<double> coefficients;  ///< label * alpha
};

/// What LADF starts from and is drawn towards. Assign it a number, a Model or a PriorLearner.
struct LadfPrior {
  LadfPrior() = default;
  /// A0 = -B0 = -2 number / sigma * I, with sigma the mean squared distance of the training pairs.
  /// The paper has 0. Where a form or a solver is named, 5, or 0 with a non-linear kernel.
  LadfPrior(double number) : weight(number) {}
  /// Any model that is one quadratic form of some features. LADF fits that model's scale, and
  /// learns a correction in those features.
  template <class Source, class = std::enable_if_t<std::is_convertible_v<Source, PriorModel>>>
  LadfPrior(Source source) : model(std::move(source)) {}

  std::optional<double> weight;
  PriorModel model;
};

/// The settings of `fit_ladf`. A pair's C_i is C times the weight of its class.
///
/// By default LADF corrects `fit_shrunk_plda`, for as many steps on blocks as held-out people gain
/// by; with fewer than 50 people, none. A prior, a setting that names a form or a solver (kernel,
/// loss, semidefinite, rank, tol, max_iter, or `false` for blocks or early_stopping) or
/// fewer than 8 features give the fit that those describe instead.
struct LadfOptions {
  double C = 10;
  double same_weight = 1;
  double different_weight = 1;
  LadfPrior prior;
  Kernel kernel;
  /// Replaces kernel.gamma with one suited to the samples' spread.
  bool auto_gamma = false;
  /// Where a prior, a form or a solver is named, the hinge by default.
  std::optional<Loss> loss;
  /// Keeps A negative and B positive semidefinite.
  bool semidefinite = false;
  /// A = A0 - MM' and B = B0 + NN', with this many columns.
  std::optional<Index> rank;
  /// SMO: the largest KKT violation. Semidefinite: the relative duality gap. Otherwise the relative
  /// decrease over ten steps. By default 0.001. Training on blocks has no tolerance.
  std::optional<double> tol;
  /// By default 10^7 steps of SMO, 2,000 of another exact solver, or on blocks until the
  /// objective levels off.
  std::optional<Index> max_iter;
  /// Multiplies the class weights, so that same pairs have this share of the loss. A small share
  /// aims at a low FAR. By default 0.01 with a prior model and no class weights, and otherwise
  /// none.
  std::optional<double> p_target = {};
  /// Early stopping trains on blocks. It is the default with a prior model, unless there is a
  /// `max_iter`, a rank, the constraint, `blocks = false`, or nobody to hold out.
  TrainingOptions training = {};
};

/// The learned model, and how the solver ended.
struct LadfResult {
  Model model;
  Report report;
  DualSolution dual;  ///< Empty after a fit in the primal.
};

/// Whether `fit_ladf` would take the default that LadfOptions describes.
bool starts_from_plda(const Dataset& data, const LadfOptions& options);

/// Learns a decision function from `data`. With a number as prior, its samples should have about
/// unit length.
LadfResult fit_ladf(const Dataset& data, const LadfOptions& options = {},
                    const Execution& execution = {}, const ProgressCallback& progress = {});

}  // namespace pvcore
