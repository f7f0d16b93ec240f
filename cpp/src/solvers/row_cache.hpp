// The most recently used kernel rows, within a number of bytes.
#pragma once

#include <algorithm>
#include <list>

#include "base/buffer.hpp"
#include "base/checks.hpp"
#include "solvers/kernel_rows.hpp"

namespace pvcore {

template <class T>
class RowCache {
 public:
  /// It holds at least two rows, however few the bytes.
  RowCache(KernelRows<T>& source, Index n_rows, double bytes, Buffer<T>& storage)
      : source_(source), places_(n_rows) {
    const double n = static_cast<double>(n_rows);
    capacity_ = static_cast<Index>(std::max(2 * n, std::min(bytes / sizeof(T), n * n)));
    values_ = storage.reserve(capacity_);
  }

  /// Chooses the columns, and forgets every row.
  void select(const Variables& columns) {
    source_.select(columns);
    width_ = length(columns);
    recent_.clear();
    std::fill(places_.begin(), places_.end(), recent_.end());
  }

  /// It stays valid while one more row is asked for.
  const T* row(Index i) {
    if (places_[i] == recent_.end()) {
      const Index used = length(recent_) * width_;
      if (used + width_ <= capacity_) {
        recent_.push_back({i, values_ + used});
      } else {
        places_[recent_.back().row] = recent_.end();
        recent_.back().row = i;
      }
      places_[i] = std::prev(recent_.end());
      source_.fill(i, places_[i]->values);
    }
    recent_.splice(recent_.begin(), recent_, places_[i]);
    return places_[i]->values;
  }

 private:
  struct Slot {
    Index row;
    T* values;
  };

  KernelRows<T>& source_;
  T* values_;
  Index capacity_, width_ = 0;
  std::list<Slot> recent_;
  std::vector<typename std::list<Slot>::iterator> places_;
};

}  // namespace pvcore
