// What make_template and the gallery both ask of quality weights.
#pragma once

#include "pvcore/gallery.hpp"

namespace pvcore {

/// There are none, or one for each sample, finite and not negative.
void check_weights(Span<const double> weights, Index n_samples);

}  // namespace pvcore
