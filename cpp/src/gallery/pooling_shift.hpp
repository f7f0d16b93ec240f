// A model is calibrated on single samples, but a stranger scores differently against a person with
// several: the best of ten scores lets in up to eight times as many, and their mean far fewer. So
// each person gets the threshold that is to their pooled score what t is to a single one:
//
//   scale * (t + shift(t) * spread) + offset.
//
// Spread, scale and offset come from a few strangers' scores against that person. The shift needs
// the tail of such scores, so all the people share it. The strangers are the other enrolled people,
// or the probes of a calibration.
#pragma once

#include <functional>
#include <optional>

#include "gallery/roster.hpp"

namespace pvcore {

/// How strangers score against a person with several samples.
struct Blend {
  Index first_id = 0, n_samples = 0;
  /// How far pooling moves a score: the best less the mean, or else the deviation about the mean.
  double spread = 0;
  /// A template's score is about scale * the mean score + offset.
  double scale = 1, offset = 0;
};

/// The shift at thresholds near `level`.
struct Rung {
  double level = 0, shift = 0;
  double decay = 0;  ///< The rise of the threshold that divides the rate by e.
};

struct PoolingShift {
  std::vector<Rung> ladder;   ///< Ascending, as far into the tail as the strangers reach.
  std::vector<Blend> people;  ///< A random few of those with several samples.
  /// For templates: the mean blend, were each person to have endless samples. A template's scores
  /// are on much the same scale for everybody, so it serves better than their own.
  std::optional<Blend> typical = {};
  double pooled_share = 0;  ///< Of all people, those with several samples.

  /// The typical blend for that number of samples, if it suits; or else their own.
  Blend evened(const Blend& own) const;
  /// The blend's threshold. Beyond the ladder its last shift serves, which errs on the strict side.
  double of(const Blend& person, double single) const;
  /// The one threshold that gives all the people together the rate of `single`.
  double common(double single, double share_pooled) const;
  /// The reverse of `common`, for the people as they were measured.
  double single_for(double common) const;
};

/// Encoded samples, and the first id of the person whom each shows, or -1.
struct Strangers {
  PairForm samples;
  std::vector<Index> owners;
  Index n_people = 0;
};

/// The most people with several samples that the shift is measured on.
constexpr Index kMaxPooledPeople = 128;
/// The most strangers that `measure_shift` uses, and the most samples that one person gives.
constexpr Index kMaxStrangers = 512, kMaxSamplesEach = 8;

/// The sample ids of a random few people. Enrolling others seldom changes who they are.
std::vector<std::vector<Index>> some_people(
    const Roster& roster, Index count, const std::function<bool(const Roster::Person&)>& is_wanted);
/// Those whose blends `measure_shift` takes.
std::vector<std::vector<Index>> pooled_people(const Roster& roster, Standing least);
/// Of all people, the share with several samples.
double pooled_share(Index n_pooled, Index n_people);

/// With `cautiously` the rate is to hold with a confidence, so no threshold is lowered. People
/// count from the standing `least` up.
PoolingShift measure_shift(const Roster& roster, const Strangers& strangers, bool cautiously,
                           Standing least = Standing::kVouched);

/// None for a person with one sample.
std::optional<Blend> blend_of(const Roster& roster, const Roster::Person& person,
                              const Strangers& strangers);

}  // namespace pvcore
