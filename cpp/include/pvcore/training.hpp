// What the iterative learners share: how they go through their data, and a model to start from.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <variant>

#include "pvcore/dataset.hpp"
#include "pvcore/model.hpp"

namespace pvcore {

/// Beyond this many samples with identities, smooth losses are trained on blocks by default. Here a
/// sweep over all pairs costs as much as 64 blocks, and an exact fit takes a hundred sweeps or so.
constexpr Index kMaxExactSamples = 8192;

/// The seed that Python's random_state=0 stands for, so that both languages give one model.
constexpr std::uint32_t kDefaultSeed = 209652396;

/// How a learner goes through its data. It decides itself what is left unset.
struct TrainingOptions {
  /// Each step takes every pair within a random block of people, instead of all pairs.
  std::optional<bool> blocks;
  /// Finds the best number of steps on held-out people, then takes that many on all the data. Each
  /// learner says when it does so by default.
  std::optional<bool> early_stopping;
  /// Trains on Dataset::sampled. People are held out, and priors fitted, before that.
  std::optional<Index> max_pairs;
  std::uint32_t seed = kDefaultSeed;
};

/// Fits a model. Early stopping calls it on a part of the data too.
using PriorLearner = std::function<Model(const Dataset&)>;

/// None, a fitted model, or a learner. Prefer the learner for a prior from the training data
/// themselves: held-out people are then new to the prior as well.
using PriorModel = std::variant<std::monostate, Model, PriorLearner>;

}  // namespace pvcore
