// The best k of a stream.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <vector>

#include "pvcore/matrix.hpp"

namespace pvcore {

struct Ranked {
  double value;
  Index key;
};

/// Higher values first, then lower keys: a total order, so the result is free of the schedule.
inline bool ranks_before(const Ranked& a, const Ranked& b) {
  return a.value > b.value || (a.value == b.value && a.key < b.key);
}

class TopK {
 public:
  explicit TopK(Index k) : k_(static_cast<std::size_t>(k)) {}

  /// No value below this can be among the best.
  double cutoff() const { return cutoff_; }

  void offer(double value, Index key) {
    if (!(value >= cutoff_) || k_ == 0) return;
    items_.push_back({value, key});
    if (items_.size() > k_ + k_ / 2) trim();
  }

  void merge(const TopK& other) {
    for (const Ranked& item : other.items_) offer(item.value, item.key);
  }

  /// Best first.
  const std::vector<Ranked>& sorted() {
    if (items_.size() > k_) trim();
    std::sort(items_.begin(), items_.end(), ranks_before);
    return items_;
  }

 private:
  void trim() {
    std::nth_element(items_.begin(), items_.begin() + (k_ - 1), items_.end(), ranks_before);
    items_.resize(k_);
    cutoff_ = items_.back().value;
  }

  std::size_t k_;
  double cutoff_ = -std::numeric_limits<double>::infinity();
  std::vector<Ranked> items_;
};

/// The best of what each worker kept.
inline std::vector<Ranked> merged(std::vector<TopK>& workers) {
  for (std::size_t w = 1; w < workers.size(); ++w) workers[0].merge(workers[w]);
  return workers[0].sorted();
}

/// A number in [0, 1) that depends on key and seed alone (the SplitMix64 mixer).
inline double uniform_hash(Index key, std::uint64_t seed) {
  std::uint64_t z =
      (static_cast<std::uint64_t>(key) + 1) * 0x9e3779b97f4a7c15u + seed * 0xd1342543de82ef95u;
  z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9u;
  z = (z ^ (z >> 27)) * 0x94d049bb133111ebu;
  return static_cast<double>((z ^ (z >> 31)) >> 11) * 0x1p-53;
}

}  // namespace pvcore
