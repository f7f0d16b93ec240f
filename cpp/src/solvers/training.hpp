// The choices that the iterative learners make alike: which pairs, which solver, how many steps.
#pragma once

#include "choice/validation.hpp"
#include "pvcore/training.hpp"
#include "solvers/block_descent.hpp"

namespace pvcore {

/// For means, scales and principal axes when training on blocks: they need not be exact.
constexpr Index kPilotSamples = 4096;
/// A smaller gain in log_auc is not worth the steps, or the risk of leaving the start.
constexpr double kLeastGain = 5e-4;

/// The pairs to train on.
Dataset capped(const Dataset& data, const TrainingOptions& options, const Execution& execution);

/// Whether all the pairs are too many for an exact fit to be the default.
bool is_large(const Dataset& data, const TrainingOptions& options);

/// The prior for these data, if there is one.
std::optional<Model> fitted_prior(const PriorModel& prior, const Dataset& data);

/// The splits by which a learner may leave its shrunk start; none if the people are too few to show
/// that steps help.
std::vector<Split> splits_for_leaving_start(const Dataset& data, std::uint32_t seed);

/// Given splits, takes the number of steps on `data` after which their held-out sides do best; it
/// may be 0. Without, it takes `max_steps`, or by default goes on until the objective levels off.
/// The status is kIterationLimit if that quality or that objective was still improving. `begin`
/// sets up the descent for any part of the data. If a trial on a split is cancelled or fails, that
/// is the result.
BlockDescent train_on_blocks(const std::function<BlockDescent(const Dataset&)>& begin,
                             const Dataset& data, const std::vector<Split>& splits,
                             std::optional<Index> max_steps, const Execution& execution,
                             const ProgressCallback& progress);

}  // namespace pvcore
