// Closed-form learners. S+ and S- are the mean of (x - y)(x - y)' over same and different pairs.
#pragma once

#include <optional>

#include "pvcore/dataset.hpp"
#include "pvcore/model.hpp"

namespace pvcore {

// The first three need labels only for their threshold. Without a same pair it is infinite, and
// nobody is accepted until the model is calibrated.

/// The squared distance, negated. Only the threshold is learned.
Model fit_euclidean(const Dataset& data, const Execution& execution = {});

/// The cosine after centring on the training mean.
Model fit_cosine(const Dataset& data, const Execution& execution = {});
/// The cosine of the samples as they are. Only the threshold is learned.
Model fit_raw_cosine(const Dataset& data, const Execution& execution = {});

/// M = inv(S+) - inv(S-), clipped to semidefinite, with `ridge` on the diagonal of both.
Model fit_kissme(const Dataset& data, double ridge = 0, const Execution& execution = {});

/// KISSME in the directions where S- exceeds S+ + ridge * I. The default ridge follows the scale of
/// the features.
Model fit_xqda(const Dataset& data, std::optional<double> ridge = {},
               const Execution& execution = {});

/// The log-likelihood ratio of two Gaussians: (S+ + ridge * I) / 2 within a person, and
/// (S- - S+) / 2, clipped to semidefinite, between people. Without a ridge it is `fit_shrunk_plda`.
Model fit_plda(const Dataset& data, std::optional<double> ridge = {},
               const Execution& execution = {});

/// PLDA on the samples at unit length, shrunk toward their raw cosine: the fewer the people, the
/// further. `evidence` multiplies the odds of the share that is kept of the covariance within a
/// person. By default held-out people choose it. Fewer than 8 features get a ridge of 0 instead.
Model fit_shrunk_plda(const Dataset& data, std::optional<double> evidence = {},
                      const Execution& execution = {});

}  // namespace pvcore
