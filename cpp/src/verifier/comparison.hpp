// Error rates on held-out pairs, and how far they would vary with other people.
#pragma once

#include "choice/selection.hpp"

namespace pvcore {

/// The choice beside the baseline, and every candidate on the folds that all went through.
Comparison compare(const Race& race, const Selection& selection, const Rules& rules,
                   const Fitter& fitter);

}  // namespace pvcore
