// Fits on more samples than one machine holds.
//
// Divide the samples into parts, so that each person lies in one part. A `Population` takes
// `statistics_of` each part and merges them. A sample of the rows with the least `sampling_order`
// stands for it in any fit:
//
//   fit_plda(sample.standing_for(population))
#pragma once

#include <map>
#include <vector>

#include "pvcore/dataset.hpp"

namespace pvcore {

/// All that the closed-form learners need to know of some people's samples.
struct SufficientStatistics {
  /// A camera of which only some samples have been seen.
  struct OpenCamera {
    double n_seen = 0, n_samples = 0;
    std::vector<double> mean;  ///< Of those seen.
  };

  double n_samples = 0;
  double n_people = 0;                 ///< Those with two samples or more.
  double n_same = 0, n_different = 0;  ///< Pairs.
  std::vector<double> mean;
  Matrix scatter;          ///< The sum of (x - mean)(x - mean)'.
  Matrix same, different;  ///< The sums of (x - y)(x - y)' over those pairs.
  /// Until every part is merged and none of these is left, the different pairs are incomplete.
  std::map<Index, OpenCamera> open_cameras;
};

/// Of one part's samples, after `map`. The part has identities, not listed pairs. `camera_sizes`
/// counts the samples in all the parts together, for each camera that several parts share.
SufficientStatistics statistics_of(const Dataset& part, const FeatureMap& map = {},
                                   const std::map<Index, Index>& camera_sizes = {},
                                   const Execution& execution = {});

/// The statistics of both parts, which share no person. They equal those of the whole to rounding.
SufficientStatistics merge(SufficientStatistics first, const SufficientStatistics& second,
                           const Execution& execution = {});

/// The same people, with `map` applied to their samples. An empty population stays empty.
Population mapped_population(Population population, FeatureMap map);

/// A closed-form learner's first threshold and held-out choices rest on at most this many samples.
constexpr Index kStandInSamples = 16'384;

/// A place for each of a part's samples, whose `row_numbers` count through all the parts. To sample
/// n rows, take those whose place is below the (n + 1)th least. People come at random and whole, in
/// runs of about 32 samples if they have more, and those with a same pair come first. With
/// n = kStandInSamples, a closed-form fit equals that on all the rows in memory.
std::vector<double> sampling_order(const Dataset& part, Span<const Index> row_numbers);

}  // namespace pvcore
