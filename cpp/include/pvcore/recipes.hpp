// Learners that are put together from others, and settle their own settings on held-out people.
#pragma once

#include "pvcore/cohort.hpp"
#include "pvcore/verifier.hpp"

namespace pvcore {

/// The settings of `fit_distilled`. Held-out people choose those that are left unset.
struct DistilledOptions {
  /// The student's share, when both scores have the same spread.
  std::optional<double> weight = {};
  /// Steadies the student's whitening, as a multiple of the mean variance that it whitens.
  std::optional<double> ridge = {};
  Index n_splits = 5;
  std::uint32_t seed = kDefaultSeed;
};

/// The model, and the settings that it has.
struct DistilledResult {
  Model model;
  double weight, ridge;
};

/// A learner's score, plus that of a student: a linear map that keeps what the `privileged`
/// features, a row for each sample, explain. A chosen weight is 0 unless people clearly gain.
DistilledResult fit_distilled(const Dataset& data, Samples privileged, const OwnLearner& learner,
                              const DistilledOptions& options = {},
                              const Execution& execution = {});

/// The settings of `fit_descriptor_fusion`.
struct FusionOptions {
  /// By default all the columns are one.
  std::vector<ColumnGroup> descriptors = {};
  /// False leaves out LADF, and so gives its prior alone.
  bool correct = true;
  Index n_splits = 4;
  std::uint32_t seed = kDefaultSeed;
  /// Where both the samples and a descriptor's columns are more, it is cut into bands of adjacent
  /// columns. PCA costs the cube of the smaller number: about a second at this size.
  Index band_width = 1800;
};

/// What held-out people chose for all the descriptors.
struct FusionSettings {
  std::optional<Index> n_components;
  double whitening_ridge, plda_ridge;  ///< In mean variances.
  Index ladf_steps;
};

/// The model, its settings, and the weight of each descriptor.
struct FusionResult {
  Model model;
  FusionSettings settings;
  std::vector<double> weights;
};

/// For wide classical descriptors: each is whitened within people and gets a LADF that starts from
/// PLDA, and the scores are added up.
FusionResult fit_descriptor_fusion(const Dataset& data, const FusionOptions& options = {},
                                   const Execution& execution = {});

/// `cohort_normalised` with a first threshold, from some of the people in `data` against a cohort
/// without them. If `cohort` is empty, one is drawn from the data.
Model fit_cohort_norm(const Model& model, const Dataset& data, Samples cohort = {},
                      std::optional<Index> top = {}, const CohortOptions& options = {},
                      const Execution& execution = {});

}  // namespace pvcore
