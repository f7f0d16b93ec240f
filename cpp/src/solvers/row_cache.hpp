// The most recently used kernel rows, within a number of bytes.
#pragma once

#include <algorithm>
#include <cmath>
#include <list>
#include <utility>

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
    // Rounded up, so that the next and slightly larger problem can reuse the storage's pages.
    const double whole = std::exp2(std::ceil(std::log2(n * n)));
    capacity_ = static_cast<Index>(std::max(2 * n, std::min(bytes / sizeof(T), whole)));
    values_ = storage.reserve(capacity_);
  }

  /// Chooses the columns, and forgets every row.
  void select(const Variables& columns) {
    source_.select(columns);
    width_ = length(columns);
    recent_.clear();
    std::fill(places_.begin(), places_.end(), recent_.end());
  }

  /// Keeps only the rows and columns `kept`, which stand at `positions` among the present columns.
  void shrink(const Variables& kept, const Variables& positions) {
    source_.select(kept);
    width_ = length(kept);
    std::vector<Slot*> slots;
    for (auto slot = recent_.begin(); slot != recent_.end();) {
      if (std::binary_search(kept.begin(), kept.end(), slot->row)) {
        slots.push_back(&*slot++);
      } else {
        places_[slot->row] = recent_.end();
        slot = recent_.erase(slot);
      }
    }
    // In the order of their addresses, no value is overwritten before it has been moved.
    std::sort(slots.begin(), slots.end(), [](Slot* a, Slot* b) { return a->values < b->values; });
    T* out = values_;
    for (Slot* slot : slots) {
      const T* old = std::exchange(slot->values, out);
      for (const Index position : positions) *out++ = old[position];
    }
  }

  /// It stays valid while one more row is asked for.
  const T* row(Index i) {
    if (const T* ready = source_.ready_row(i)) return ready;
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
