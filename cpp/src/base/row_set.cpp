#include "base/row_set.hpp"

#include <cmath>

#include "base/checks.hpp"
#include "base/loops.hpp"
#include "base/top_k.hpp"

namespace pvcore {

bool Fingerprint::matches(const Fingerprint& other) const {
  const auto is_near = [&](int i) { return values[i] - other.values[i] + kReach <= 2 * kReach; };
  return is_near(0) && is_near(1) && is_near(2);
}

RowSet::RowSet(Index width) : width_(width), directions_(3 * width) {
  for (Index j = 0; j < length(directions_); ++j) directions_[j] = 2 * uniform_hash(j, 0) - 1;
}

Fingerprint RowSet::print_of(const double* x) const {
  double norm = std::sqrt(dot(x, x, width_));
  if (norm < 1e-140) {  // Its squares may have underflowed.
    norm = 0;
    for (Index j = 0; j < width_; ++j) norm = std::hypot(norm, x[j]);
  }
  Fingerprint print{};
  const double size = std::log(norm);
  for (int i = 0; i < 3 && norm > 0; ++i) {
    const double value = dot(x, directions_.data() + i * width_, width_) / norm + size;
    print.values[i] = static_cast<std::uint32_t>(std::llround(value / Fingerprint::kUnit));
  }
  return print;
}

std::optional<Index> RowSet::find(const Fingerprint& print) const {
  const auto item = print.find_in(chains_, [&](Index i) { return items_[i].first; });
  return item ? std::optional(items_[*item].second) : std::nullopt;
}

void RowSet::insert(const Fingerprint& print, Index key) {
  chains_.make_room(1, [&](Index i) { return items_[i].first.cell(); });
  items_.emplace_back(print, key);
  chains_.push(print.cell());
}

}  // namespace pvcore
