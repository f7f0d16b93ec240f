// PLDA's score, from the variances that it rests on.
#pragma once

#include "learners/scatters.hpp"
#include "pvcore/model.hpp"

namespace pvcore {

/// A direction is left out if its variance between people is at most this share of that within.
constexpr double kNegligibleRatio = 1e-12;

/// The log-likelihood ratio. After `centring`, the `ratios`' vectors map a sample to coordinates
/// whose variances are 1 within a person, and the `ratios`' values between people.
Model likelihood_ratio(FeatureMap centring, const Spectrum& ratios);

/// What `fit_plda` gives with this ridge, without a threshold.
Model plain_plda(const Scatters& scatters, double ridge, const Execution& execution);

}  // namespace pvcore
