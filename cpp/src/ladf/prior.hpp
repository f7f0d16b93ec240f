// Any model that is one quadratic form of some features, as a prior for LADF.
#pragma once

#include "ladf/problem.hpp"

namespace pvcore {

/// The features are the model's own, centred and scaled to a mean squared length of 1 on `pilot`.
/// The weights are the model's, times the scale at which the loss in `options` is least there; the
/// class weights are meant for data with the numbers of pairs in `whole`.
QuadraticPrior quadratic_prior(const Model& model, const Dataset& pilot, const PairSet& whole,
                               const LadfOptions& options, const Execution& execution);

/// The same form over u, where x = origin + u axes. It differs by a constant.
Weights in_frame(const Weights& weights, const RowVec& origin, const Mat& axes,
                 const Execution& execution);

/// The samples of some pairs, in their order, as the features of a prior if there is one.
Mat features_of(Samples samples, const PairSet& pairs, const QuadraticPrior* prior,
                const Execution& execution);

}  // namespace pvcore
