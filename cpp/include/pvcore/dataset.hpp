// Labelled data, in either of its two forms.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "pvcore/execution.hpp"
#include "pvcore/matrix.hpp"
#include "pvcore/term.hpp"

namespace pvcore {

class PairSet;
struct SufficientStatistics;

/// More samples than one machine holds. It gives their statistics after any feature map, and is
/// called on the calling thread only. sufficient_statistics.hpp says how to write one.
using Population = std::function<SufficientStatistics(const FeatureMap&)>;

/// Labelled pairs over a table of samples. The labels are copied; the samples must outlive it.
class Dataset {
 public:
  /// Every unordered pair or, with cameras, every cross-camera pair. They are never listed.
  /// A sample that equals an earlier one of its identity takes no part, unless no same pair would
  /// be left. Such data can be fitted, but calibrate nothing.
  static Dataset from_identities(Samples samples, Span<const Index> identities,
                                 Span<const Index> cameras = {});
  /// Listed pairs; `same` is non-zero where a pair shows one identity.
  static Dataset from_pairs(const Pairs& pairs, Span<const std::uint8_t> same);

  /// At most `max_pairs` of the pairs: the positives (up to half of that number), then the nearest
  /// negatives and random negatives in equal parts. Where such a list would exceed the memory
  /// budget, or be slower to train on than the whole, every pair within random groups of people.
  Dataset sampled(Index max_pairs, std::uint64_t seed = 0, const Execution& execution = {}) const;

  /// These data as a sample of a population. Learners then take every mean and covariance from the
  /// population, and the rest from the sample. A part of the result stands for nobody else.
  Dataset standing_for(Population population) const {
    Dataset sample = *this;
    sample.population_ = std::move(population);
    return sample;
  }
  /// Empty, unless the data are such a sample.
  const Population& population() const { return population_; }

  /// The whole table, with any rows that take no part.
  Samples samples() const { return samples_; }
  /// The rows of samples() that take part, ascending.
  std::vector<Index> rows() const;
  /// The number of pairs that show one person.
  Index n_same() const;
  /// The number of pairs that show two people.
  Index n_different() const;
  /// The rows of samples() that a DualSolution's key stands for. A listed pair's key is its place.
  IndexPair pair(Index key) const;

  /// For the library's own use: PairSet is not part of its interface.
  Dataset(Samples samples, std::shared_ptr<const PairSet> pairs);
  const PairSet& pairs() const { return *pairs_; }

 private:
  Samples samples_;
  std::shared_ptr<const PairSet> pairs_;
  Population population_;
};

}  // namespace pvcore
