// One call from features to a calibrated decision. docs/verifier.md describes the method.
#pragma once

#include <array>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "pvcore/dataset.hpp"
#include "pvcore/error_rates.hpp"
#include "pvcore/model.hpp"
#include "pvcore/training.hpp"
#include "pvcore/whitener.hpp"

namespace pvcore {

/// The learners that `fit_verifier` can be held to.
enum class LearnerKind { kAny, kCosine, kEuclidean, kKissme, kXqda, kPlda, kLadf, kErmml };

/// A Dataset's labels, for a learner that cannot take the Dataset itself.
struct DatasetLabels {
  explicit DatasetLabels(const Dataset& data);

  std::vector<Index> identities, cameras;  ///< For each of Dataset::rows, unless pairs are listed.
  std::vector<IndexPair> index;            ///< Listed pairs, by rows of the samples.
  std::vector<std::uint8_t> same;
};

/// A learner of the caller's own. It is called on the calling thread only.
struct OwnLearner {
  std::string name;
  /// `privileged` has a row for each of the data's samples, or none.
  std::function<Model(const Dataset& data, Samples privileged)> fit;
  bool takes_privileged = false;
};

/// The adjacent columns of one descriptor.
struct ColumnGroup {
  std::string name;
  Columns columns;
};

/// Told, on the calling thread, how many of a stage's fits are done.
using StageCallback = std::function<void(const std::string& stage, Index done, Index total)>;

/// The settings of `fit_verifier`.
struct VerifierOptions {
  /// What the threshold is for. The choice of model aims at that rate too.
  Target target = {};
  /// Only this kind is tried. With `own_learners`, it says which spaces of features suit them.
  LearnerKind learner = LearnerKind::kAny;
  /// If there are any, only these are tried. Their names must differ.
  std::vector<OwnLearner> own_learners = {};
  /// False leaves the features as they are, or as `whitener` makes them.
  bool choose_whitener = true;
  std::optional<WhitenerOptions> whitener = {};
  /// Each gets candidates of its own. By default all the columns are one.
  std::vector<ColumnGroup> descriptors = {};
  /// Features that exist only in training, with a row for each sample.
  Samples privileged = {};
  /// Whether the choice may be a weighted sum of several candidates.
  bool fuse = true;
  /// The number of folds; by default five, or three beyond 8,192 samples.
  std::optional<Index> n_splits = {};
  /// Deals the folds. It is Python's `random_state`.
  std::uint32_t seed = 0;
  StageCallback progress = {};
};

/// A figure and, where one was computed, its 95% interval for other people of the same population.
struct Estimate {
  double value = 0;
  std::optional<std::array<double, 2>> interval = {};
};

/// How some scores did on held-out people.
struct HeldOutFigures {
  Estimate quality;  ///< The mean TAR over Comparison::far_range in log steps. It decides.
  Estimate eer;
  Estimate tar;                   ///< At Comparison::tar_far.
  std::optional<Estimate> rank1;  ///< Among the samples of a fold. Listed pairs have none.
};

/// The choice beside the raw cosine and the other candidates.
struct Comparison {
  /// What privileged features gained in quality, on people who had no say in the choice.
  struct Privileged {
    double gain, standard_error;
    bool used;
    HeldOutFigures with, without;
  };

  Index n_folds = 0, n_people = 0, n_same = 0, n_different = 0;
  double tar_far = 0;
  std::array<double, 2> far_range = {};
  HeldOutFigures chosen, cosine;
  std::optional<Privileged> privileged;
  /// Every candidate, on the first `n_folds_tried` folds. The losers were dropped after those.
  std::vector<std::pair<std::string, HeldOutFigures>> tried;
  Index n_folds_tried = 0;
  /// The candidates that could not be fitted, and why.
  std::vector<std::pair<std::string, std::string>> refused;
};

/// What a fit chose, and what to expect of it.
struct VerifierReport {
  /// The chosen candidates, and their weights, which add up to 1.
  std::vector<std::pair<std::string, double>> members;
  std::string reason;
  /// What stood in for labels; empty if there were labels.
  std::string assumptions;
  /// The rates at the threshold, on the pairs that set it. Without labels there is no TAR.
  std::optional<Estimate> expected_far, expected_tar;
  /// Absent if nobody could be held out.
  std::optional<Comparison> comparison;
};

/// The calibrated model, and how it came about.
struct VerifierResult {
  Model model;
  VerifierReport report;
};

/// Chooses whitening, learners and their settings on held-out people, fits them on everybody, and
/// sets a threshold that holds for new people. The raw cosine is kept unless something clearly
/// beats it. Zero and wild rows are left out.
///
/// If the people are too few for the rate, the threshold is infinite. If they are too few to hold
/// any out, a learned model has no calibration.
VerifierResult fit_verifier(const Dataset& data, const VerifierOptions& options = {},
                            const Execution& execution = {});

/// The same from a collection without labels. `cameras` may be empty.
VerifierResult fit_verifier(Samples samples, Span<const Index> cameras,
                            const VerifierOptions& options = {}, const Execution& execution = {});

}  // namespace pvcore
