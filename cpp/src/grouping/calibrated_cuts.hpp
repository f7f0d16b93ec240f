// Where to cut, from a calibration on labelled people.
#pragma once

#include "pvcore/model.hpp"

namespace pvcore {

/// The strangers that a lone sample may expect above the cut, where nobody recurs. About this share
/// of such a collection is joined.
constexpr double kJoinedStrangers = 0.006;

/// The cuts for `link_groups`. They are milder between larger groups, but never below the score at
/// which "same" and "different" are equally likely. Throws if the calibration shows none.
std::vector<double> calibrated_cuts(const Model& model, Samples samples,
                                    const std::vector<std::uint8_t>& may_join,
                                    const Execution& execution);

}  // namespace pvcore
