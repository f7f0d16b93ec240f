// The choices that the iterative learners make alike: which pairs, which solver, how many steps.
#pragma once

#include "pairs/hold_out.hpp"
#include "pvcore/training.hpp"
#include "solvers/block_descent.hpp"

namespace pvcore {

/// For means, scales and principal axes when training on blocks: they need not be exact.
constexpr Index kPilotSamples = 4096;

/// The pairs to train on.
Dataset capped(const Dataset& data, const TrainingOptions& options, const Execution& execution);

/// Whether all the pairs are too many for an exact fit to be the default.
bool is_large(const Dataset& data, const TrainingOptions& options);

/// The prior for these data, if there is one.
std::optional<Model> fitted_prior(const PriorModel& prior, const Dataset& data);

/// What early stopping maximises: Roc::log_auc, on a fixed sample of the pairs.
double held_out_quality(const Model& model, const Dataset& held_out, const Execution& execution);

/// As many splits as it takes to tell a good step on blocks from a bad one.
std::vector<Split> block_splits(const Dataset& data, std::uint32_t seed);

/// Takes `max_steps` on `data` or, given splits, the number up to that after which their held-out
/// sides do best; it may be 0. `begin` sets up the descent for any part of the data. If a trial on
/// a split is cancelled or fails, that is the result.
BlockDescent train_on_blocks(const std::function<BlockDescent(const Dataset&)>& begin,
                             const Dataset& data, const std::vector<Split>& splits, Index max_steps,
                             const Execution& execution, const ProgressCallback& progress);

}  // namespace pvcore
