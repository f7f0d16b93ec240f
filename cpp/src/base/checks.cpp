#include "base/checks.hpp"

#include <cmath>

#include "base/loops.hpp"
#include "base/memory.hpp"
#include "pvcore/errors.hpp"

namespace pvcore {

Matrix::Matrix(Index rows, Index cols) : rows_(rows), cols_(cols) {
  require(rows >= 0 && cols >= 0 && static_cast<double>(rows) * static_cast<double>(cols) < 1e18,
          "a matrix cannot have shape (", rows, ", ", cols, ")");
  values_.resize(static_cast<std::size_t>(rows * cols));
}

void require_positive(double value, const char* name) {
  require(value > 0 && value <= kMaxMagnitude, name, " must be positive and finite, not ", value);
}

void require_non_negative(double value, const char* name) {
  require(value >= 0 && std::isfinite(value), name, " must be finite and at least 0, not ", value);
}

void require_probability(double value, const char* name) {
  require(value > 0 && value < 1, name, " must lie strictly between 0 and 1, not ", value);
}

void check_row(Samples samples, Index row, const char* name) {
  const Samples one = samples.row(row);
  const bool moderate = one.floats() ? all_within(one.floats(), one.cols(), float{1e30f})
                                     : all_within(one.doubles(), one.cols(), kMaxMagnitude);
  require(moderate, name, " has NaN, infinity or a value beyond 1e30 in row ", row);
}

void check_values(Samples samples, const char* name) {
  require(samples.rows() >= 0 && samples.cols() > 0, name, " has no features");
  require(samples.rows() == 0 || samples.floats() || samples.doubles(), name, " is null");
  for (Index row = 0; row < samples.rows(); ++row) check_row(samples, row, name);
}

void check_width(Samples samples, Index width, const char* name) {
  require(samples.cols() == width, name, " has ", samples.cols(),
          " features, but the model expects ", width);
}

void check_samples(Samples samples, Index width, const char* name) {
  check_width(samples, width, name);
  check_values(samples, name);
}

void check_pairs(const Pairs& pairs, const char* name) {
  const Index rows = pairs.samples.rows();
  check_values(pairs.samples.middle_rows(0, 0), name);
  std::vector<bool> used(static_cast<std::size_t>(rows));
  for (Index k = 0; k < pairs.index.size(); ++k) {
    for (const Index row : {pairs.index[k].first, pairs.index[k].second}) {
      require(row >= 0 && row < rows, "index refers to sample ", row, " in row ", k, ", but ", name,
              " has ", rows, " samples");
      if (!used[row]) check_row(pairs.samples, row, name);
      used[row] = true;
    }
  }
}

void check_output(Index size, Index rows, Index cols) {
  require(size == rows * cols, "out has ", size, " values, but the result has shape (", rows, ", ",
          cols, ")");
}

double budget_bytes(const Execution& execution) {
  require_positive(execution.memory_mb, "memory_mb");
  return execution.memory_mb * 1024 * 1024;
}

void require_matrices(double count, Index side, const char* advice, const Execution& execution) {
  const double needed = count * std::pow(static_cast<double>(side), 2) * sizeof(double);
  require<OverBudget>(needed <= budget_bytes(execution), "this needs ",
                      static_cast<Index>(std::ceil(needed / 1024 / 1024)),
                      " MB of memory for matrices of ", side, " x ", side, ", but memory_mb is ",
                      execution.memory_mb, ": raise it, or ", advice);
  require_memory(needed, "its matrices");
}

}  // namespace pvcore
