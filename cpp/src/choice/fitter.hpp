// Fits candidates on folds and on everybody, with their scores on a common scale.
#pragma once

#include <map>

#include "choice/candidate.hpp"

namespace pvcore {

/// A candidate's anchored scores on each fold's held-out pairs, or why it could not be fitted.
struct FoldScores {
  std::vector<std::vector<float>> folds;
  std::string refusal;
};
/// By the candidates' places.
using ScoresByCandidate = std::map<Index, FoldScores>;

class Fitter {
 public:
  struct Settings {
    Samples privileged;
    std::uint32_t seed;
    StageCallback progress;
    Execution execution;
  };

  /// The crowd and the candidates must outlive it, and so must every origin that it has met.
  Fitter(const Crowd& crowd, const std::vector<CandidateModel>& candidates, Settings settings);

  /// Fits the entrants on each fold, side by side, and appends their scores to `scores`.
  void score(const std::vector<Index>& entrants, Span<const Fold> folds, const char* label,
             ScoresByCandidate& scores);
  /// A sum's scores on each fold. It throws if a member is refused.
  FoldScores score(const Sum& sum, Span<const Fold> folds, const char* label);

  /// The sum of the anchored candidates, fitted on everybody, over the caller's features.
  /// Means and covariances come from the `population`, if the crowd is a sample of one.
  Model refit(const Sum& sum, const Population& population = {});

  const Crowd& crowd;
  const std::vector<CandidateModel>& candidates;
  const Settings settings;

 private:
  const Dataset& data_of(const FeatureOrigin& origin);
  std::vector<std::vector<Index>> by_origin(std::vector<Index> entrants) const;

  std::map<const FeatureOrigin*, FeatureTable> tables_;
  std::map<const FeatureOrigin*, Dataset> data_;
};

std::vector<Index> members_of(const Sum& sum);
FoldScores summed(const Sum& sum, const ScoresByCandidate& scores);

}  // namespace pvcore
