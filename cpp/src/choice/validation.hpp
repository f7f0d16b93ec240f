// Whether a change pays on held-out people: for a learner that checks its own steps or settings,
// and for the choice between candidates.
#pragma once

#include "pairs/hold_out.hpp"
#include "pvcore/model.hpp"

namespace pvcore {

/// More held-out samples would make a check cost more than the steps between two checks.
constexpr Index kHeldOutSamples = 4096;

/// As many splits as it takes to tell a good setting from a bad one. Their held-out sides are
/// bounded samples.
std::vector<Split> validation_splits(const Dataset& data, std::uint32_t seed);

/// The mean TAR over a logarithmic axis of FARs, on a fixed sample of the pairs.
double held_out_quality(const Model& model, const Dataset& held_out, const Execution& execution);

double standard_error(const Vec& values);

/// The mean gain in quality, of splits or of people, less what luck could explain. The best of
/// several settings often looks one standard error better than it is.
double assured_gain(const Vec& gains, double standard_errors = 2);

}  // namespace pvcore
