// A B' where A has one or two rows. That takes as long as reading B does, so B is read once, and
// several of its rows at a time hide the latency of addition.
#pragma once

#include "linalg/dense.hpp"

namespace pvcore {

/// Each value depends only on its two rows, and not on their places or on the other rows.
void project_few_rows(const MatView& a, const MatView& b, MatRef out);

}  // namespace pvcore
