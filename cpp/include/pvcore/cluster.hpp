// Groups unlabelled samples by person.
#pragma once

#include "pvcore/model.hpp"

namespace pvcore {

/// Average linkage: joins the two groups with the highest mean score between them, until no two are
/// above the cut. Returns the group of each sample, numbered from 0 by first appearance. Time grows
/// with the square of the samples, and memory in proportion to them. A vector of zeros stays alone.
///
/// Without `threshold`, the cut is that for a false accept rate of 0.3 h / n, for n samples and two
/// groups whose sizes have the harmonic mean h; but it is never below the score at which "same" and
/// "different" are equally likely. If the model is not calibrated, it is estimated from the
/// samples.
std::vector<Index> cluster(const Model& model, Samples samples,
                           std::optional<double> threshold = {}, const Execution& execution = {});

}  // namespace pvcore
