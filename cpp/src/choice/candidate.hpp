// A candidate is a sequence of actions. Each leads from one stage of its fit to the next.
#pragma once

#include <any>
#include <stdexcept>

#include "choice/feature_table.hpp"
#include "pvcore/verifier.hpp"

namespace pvcore {

/// Features to start from, made without the labels. All folds share them.
struct FeatureOrigin {
  std::string name;
  FeatureMap map;  ///< From the caller's features.
  Index width;
};

/// One fit of some candidates.
struct Job {
  const Crowd& crowd;
  const Dataset& data;  ///< The crowd's labels, over the origin's features.
  Samples privileged;   ///< Rows as in the crowd's own table.
  const Fold& fold;
  std::uint32_t seed;
  const Execution& execution;
  Population population = {};  ///< Over the origin's features, if the crowd is a sample of one.
};

/// What an action adds.
struct Outcome {
  FeatureMap steps = {};            ///< Into another space of features.
  std::optional<Model> model = {};  ///< In that space.
  std::any work = {};               ///< For the actions that may follow.
};

/// A space of features, and perhaps a model in it. Tables are mapped when first asked for.
class Stage : public Outcome {
 public:
  enum Part { kTrain, kHeldOut, kReference, kCohort, kParts };

  explicit Stage(const Job& job);
  Stage(Stage& before, Outcome outcome);

  /// The fold's training side. If `compact`, its table has a row for each position and no other.
  const Dataset& train(bool compact = false);
  /// With a row for each position of `train`.
  FeatureTable privileged() const;
  Samples table(Part part);
  /// `draw` makes the cohort once, in the first space that is no wider than `widest`.
  Samples cohort(Index widest, const std::function<Matrix(const Dataset&)>& draw);
  /// A model's scores on the held-out or the reference pairs.
  std::vector<double> scores(const Model& model, Part part);
  /// From the origin's features to these.
  FeatureMap all_steps() const;

  const Job& job;
  const Index width;

 private:
  Stage* before_ = nullptr;
  std::optional<Dataset> whole_, compact_;
  std::optional<FeatureTable> tables_[kParts];
};

/// An action cannot work on these data, though other candidates may.
struct Unsuited : std::invalid_argument {
  using std::invalid_argument::invalid_argument;
};

struct Action {
  enum Trait {
    kAdaptsLocally = 1,  ///< It asks more of samples that resemble many people.
    kInformed = 2,       ///< It learns from privileged features.
    kCallsBack = 4,      ///< It must run on the calling thread.
  };

  std::string name;
  std::function<Outcome(Stage&)> run;
  LearnerKind kind = LearnerKind::kAny;
  int traits = 0;
};
/// Neighbouring candidates that begin with the same objects share that work.
using Actions = std::vector<std::shared_ptr<const Action>>;
Actions operator+(Actions first, const Actions& second);

/// The median of some different pairs' scores, and the way from it to the mean of their tail. With
/// these at 0 and 1, different folds' scores can be pooled, and a refit's are close to them.
struct Anchors {
  double median = 0, spread = 1;

  static Anchors of(std::vector<double> scores);
};

struct CandidateModel {
  std::shared_ptr<const FeatureOrigin> origin;
  Actions space, scorer;  ///< Into a space of features, and then to a model.
  /// For scores that are alike in every fit. Others are anchored by their reference pairs.
  std::optional<Anchors> fixed_anchors = {};

  std::string name() const;
  bool has(Action::Trait trait) const;
};

/// A weighted sum of candidates, which are known by their places in a list.
using Sum = std::vector<std::pair<Index, double>>;

}  // namespace pvcore
