// All that SMO knows of its kernel.
#pragma once

#include <cstdint>
#include <vector>

#include "pvcore/matrix.hpp"

namespace pvcore {

using Variables = std::vector<std::int32_t>;

template <class T>
class KernelRows {
 public:
  virtual ~KernelRows() = default;

  /// Rounded exactly as the rows are, or SMO could step back and forth for ever.
  virtual T diagonal(Index i) const = 0;
  /// Chooses the columns of the rows that follow.
  virtual void select(const Variables& columns) = 0;
  /// May be called from several threads at once.
  virtual void fill(Index i, T* out) const = 0;
  /// The row, if it lies in memory already and so needs no cache. Otherwise null.
  virtual const T* ready_row(Index i) const = 0;
};

}  // namespace pvcore
