// Finds a vector among earlier ones, to within the rounding of single precision.
#pragma once

#include <array>
#include <optional>

#include "base/hash_chains.hpp"

namespace pvcore {

/// Three numbers r . x / |x| + ln |x|, each with a random r, in fixed point. They may wrap around.
/// Gallery files hold them, so their definition cannot change.
struct Fingerprint {
  static constexpr double kUnit = 0x1p-26;
  /// 2e-7. Rounding a vector to single precision moves each number by a tenth of that.
  static constexpr std::uint32_t kReach = 14;
  static constexpr std::uint32_t kCell = 64;  ///< The reach of most lies within one cell.

  std::uint32_t cell(std::uint32_t offset = 0) const { return (values[0] + offset) / kCell; }
  bool matches(const Fingerprint& other) const;

  /// The earliest item that matches, where `chains` hashes them by their cells. print_of(item)
  /// gives an item's fingerprint, or nothing if it does not count.
  template <class PrintOf>
  std::optional<Index> find_in(const HashChains& chains, const PrintOf& print_of) const {
    std::optional<Index> earliest;
    for (const std::uint32_t near : {cell(0 - kReach), cell(kReach)}) {
      for (Index item = chains.first(near); item >= 0; item = chains.next(item)) {
        const std::optional<Fingerprint> other = print_of(item);
        if (other && matches(*other)) earliest = std::min(item, earliest.value_or(item));
      }
      if (near == cell(kReach)) break;
    }
    return earliest;
  }

  std::array<std::uint32_t, 3> values;
};

/// It keeps the fingerprint of each vector, and not the vector.
class RowSet {
 public:
  explicit RowSet(Index width);

  Fingerprint print_of(const double* x) const;

  /// The key of the first vector that equals this one.
  std::optional<Index> find(const Fingerprint& print) const;
  std::optional<Index> find(const double* x) const { return find(print_of(x)); }
  void insert(const Fingerprint& print, Index key);
  void insert(const double* x, Index key) { insert(print_of(x), key); }

 private:
  Index width_;
  std::vector<double> directions_;
  std::vector<std::pair<Fingerprint, Index>> items_;
  HashChains chains_;
};

}  // namespace pvcore
