// Checks that the parts of a model fit together. Every loaded file passes through them.
#pragma once

#include "pvcore/model.hpp"

namespace pvcore {

/// The number of features that `step` makes of `width`. Throws if it cannot take that many.
Index width_after(const Step& step, Index width);

/// The shapes agree, and every value is finite.
void check_term(const Term& term, Index n_features);
void check_term(const NormalisedTerm& term, Index n_features);

}  // namespace pvcore
