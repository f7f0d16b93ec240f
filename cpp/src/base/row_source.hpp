// A matrix that lies elsewhere, and is too large to copy whole.
#pragma once

#include <functional>

#include "pvcore/matrix.hpp"

namespace pvcore {

struct RowSource {
  Index rows = 0;
  Index cols = 0;
  std::function<void(Index row, double* out)> copy_row = {};
};

}  // namespace pvcore
