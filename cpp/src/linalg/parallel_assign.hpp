// Eigen's element-wise expressions, on all threads. Between a solver's matrix products they are
// bound by memory, and on one thread they can take as long as the products.
#pragma once

#include "base/parallel.hpp"
#include "linalg/dense.hpp"

namespace pvcore {

/// Rows that make a task. Fetching an entry from memory costs about as much as eight operations.
inline Index rows_per_pass(Index cols) { return items_per_task(8 * cols); }

/// out = expression, which has the size of `out` and reads no other row of it.
template <class Out, class Expression>
void parallel_assign(Out&& out, const Expression& expression, const Execution& execution) {
  parallel_blocks(out.rows(), rows_per_pass(out.cols()), execution, [&](Range rows, int) {
    out.middleRows(rows.first, rows.count) = expression.middleRows(rows.first, rows.count);
  });
}

template <class T, class Expression>
Dense<T> parallel_cast(const Expression& expression, const Execution& execution) {
  Dense<T> out(expression.rows(), expression.cols());
  parallel_assign(out, expression.template cast<T>(), execution);
  return out;
}

}  // namespace pvcore
