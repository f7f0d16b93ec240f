// Generated people, and models written out by hand.
#pragma once

#include <string>
#include <vector>

#include "pvcore/pvcore.hpp"

namespace pvcore::testing {

/// Identity shows in every feature, but noise drowns it in the odd ones.
struct People {
  People(Index n_people, Index per_person, Index n_features, unsigned seed);

  Dataset by_identity() const { return Dataset::from_identities(samples, identities); }
  Dataset by_pair() const { return Dataset::from_pairs(pairs(), same); }
  Pairs pairs() const { return {samples, index}; }
  std::vector<std::string> names() const;
  /// Replaces each value x with scale * x + offset.
  void rescale(double scale, double offset);

  Matrix samples;
  std::vector<Index> identities;
  std::vector<Index> cameras;
  std::vector<IndexPair> index;  ///< Every unordered pair.
  std::vector<std::uint8_t> same;
};

/// Multiples of 1/16 between -1 and 1, the same on every platform.
Matrix pattern(Index rows, Index cols, Index seed);
std::vector<double> values_of(Samples samples);

constexpr Index kWidth = 4;
Model euclidean_model(Index n_features);
/// Of kWidth non-negative features, with every step, kernel, form and field. The golden files hold
/// it, so it must not change.
Model full_model();
Matrix full_model_samples(Index rows, Index seed);
/// Over full_model: calibrated, with labels and without, and with a sample removed.
Gallery full_gallery();
/// These two add all that version 2 of the file format did, and its golden files hold them:
/// nested normalised terms, a rate curve, training statistics, templates, cameras, a blank sample.
Model normalised_model();
Gallery template_gallery();
/// For one query.
SearchOptions from_camera(const std::string& camera);

struct NamedLearner {
  std::string name;
  std::function<Model(const Dataset&, const Execution&)> fit;
};

std::vector<NamedLearner> all_learners();

}  // namespace pvcore::testing
