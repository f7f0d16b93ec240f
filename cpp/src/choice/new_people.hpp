// The scores that a refit would give new people, for its threshold.
//
// Only the folds' models have held-out scores, and a refit on everybody moves them. Nobody is left
// to measure that drift on. But going from a fold to everybody is one more step of the size that
// leads from a smaller fit up to the fold, and that step can be measured on the same held-out
// pairs.
#pragma once

#include "choice/fitter.hpp"

namespace pvcore {

/// Scored pairs, and the people in each.
struct ScoredTrials {
  void add(const Crowd& crowd, const PairSample& sample, Span<const double> values);
  void add(const Crowd& crowd, Span<const Fold> folds, const FoldScores& values);
  Trials view() const { return {scores, same, people}; }
  /// The threshold with the least mean of the two error rates.
  double least_error() const;

  std::vector<double> scores;
  std::vector<std::uint8_t> same;
  std::vector<IndexPair> people;
};

/// For a model that has learned nothing from the people, every pair of them counts.
ScoredTrials among_everybody(const Model& model, const Fitter& fitter);

/// A sum's `scores` on the folds that chose it and, if the people are few, on further ones.
ScoredTrials out_of_fold(const Sum& sum, const std::vector<Fold>& folds, const FoldScores& scores,
                         Fitter& fitter);

/// For a refit on far more data than the choice saw.
ScoredTrials out_of_new_folds(const Sum& sum, Index n_splits, Fitter& fitter);

}  // namespace pvcore
