// Thresholds whose false accept rate holds for new people. The pairs that share a person rise and
// fall together, so the evidence is counted in people. docs/error-rates.md gives the method.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "pvcore/dataset.hpp"
#include "pvcore/model.hpp"

namespace pvcore {

/// What a threshold is for.
struct Target {
  /// The share of different pairs to accept. Without it, the threshold makes the least error.
  std::optional<double> false_accept_rate = {};
  /// The share of same pairs, for the probabilities and the least error; 0.5 by default.
  std::optional<double> p_target = {};
  /// The probability that a rate holds, from 0.5 to below 1. Without it, rates hold on average.
  std::optional<double> confidence = {};
};

/// Throws if a value is out of range. Every calibration checks this first.
void check_target(const Target& target);

/// Scored pairs, and the two people in each. People are numbered from 0.
struct Trials {
  Span<const double> scores;
  Span<const std::uint8_t> same;
  Span<const IndexPair> people;
  /// That of a typical sample against itself. It helps where there are very few same pairs.
  std::optional<double> self_score = {};
};

/// The errors among some pairs. A rate is NaN where there is no pair of its kind.
struct ErrorRates {
  double far = 0;  ///< The share of different pairs accepted.
  double frr = 0;  ///< The share of same pairs rejected.
  /// 95% intervals for other people of the same population.
  std::array<double, 2> far_interval = {}, frr_interval = {};
  Index n_people = 0, n_same = 0, n_different = 0;
};

/// The errors of accepting the scores above `threshold`.
ErrorRates error_rates(const Trials& trials, double threshold);

/// The scores should come from people whom the model was not fitted on. If those are too few for
/// the rate, the threshold is infinite, and every decision says so.
Decision calibrate_trials(const Trials& trials, const Target& target = {});

/// Scores the pairs of `data`, without listing them, and sets the model's threshold and
/// calibration. What `target` leaves out stays as it was. Zero rows are left out. Among listed
/// pairs, equal samples and those that a chain of same pairs joins are one person. If the samples
/// are unlike the training samples, they become the usual kind in Model::training.
///
/// Throws, and changes nothing, if the people are too few for the rate, or if a rate is asked of
/// the samples that a learned model was fitted on. A model from a file cannot recognise those.
void calibrate_model(Model& model, const Dataset& data, const Target& target = {},
                     const Execution& execution = {});

/// The pairs of people that it takes to observe a rate. A threshold from fewer is extrapolated.
double pairs_of_people_needed(double rate, std::optional<double> confidence = {});

}  // namespace pvcore
