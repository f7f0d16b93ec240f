#include "metrics/sort_scores.hpp"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <numeric>

#include "base/buffer.hpp"

namespace pvcore {
namespace {

constexpr std::size_t kSmallRun = 32;
constexpr std::size_t kMaxBuckets = 4096;

/// An integer that is ordered as the doubles are.
std::uint64_t order_key(double value) {
  std::uint64_t bits;
  std::memcpy(&bits, &value, sizeof bits);
  return bits >> 63 ? ~bits : bits | std::uint64_t{1} << 63;
}

void insertion_sort(const double* in, std::size_t n, double* out) {
  for (std::size_t i = 0; i < n; ++i) {
    const double value = in[i];
    std::size_t j = i;
    for (; j > 0 && out[j - 1] > value; --j) out[j] = out[j - 1];
    out[j] = value;
  }
}

/// Deals the values into buckets that split their range of keys evenly, then sorts each bucket.
void bucket_sort(double* values, std::size_t n, double* scratch) {
  std::uint64_t low = UINT64_MAX, high = 0;
  for (std::size_t i = 0; i < n; ++i) {
    low = std::min(low, order_key(values[i]));
    high = std::max(high, order_key(values[i]));
  }
  if (low == high) return;
  int shift = 0;
  while ((high - low) >> shift >= std::min(2 * n, kMaxBuckets)) ++shift;
  const auto bucket = [&](double value) { return (order_key(value) - low) >> shift; };

  std::vector<std::size_t> next(((high - low) >> shift) + 2);
  for (std::size_t i = 0; i < n; ++i) ++next[bucket(values[i]) + 1];
  std::partial_sum(next.begin(), next.end(), next.begin());
  for (std::size_t i = 0; i < n; ++i) scratch[next[bucket(values[i])]++] = values[i];

  std::size_t first = 0;
  for (const std::size_t end : next) {
    if (end - first > kSmallRun) bucket_sort(scratch + first, end - first, values + first);
    first = end;
  }
  // What remains out of order lies within small buckets, so this is a linear pass.
  insertion_sort(scratch, n, values);
}

}  // namespace

void sort_scores(std::vector<double>& scores) {
  if (std::is_sorted(scores.begin(), scores.end())) return;
  std::vector<double> scratch(scores.size());
  bucket_sort(scores.data(), scores.size(), scratch.data());
}

ScoresByClass split_scores(Span<const double> scores, Span<const std::uint8_t> same) {
  const auto with_room = [](Index count) {
    std::vector<double> values;
    values.reserve(count + 1);
    ask_for_huge_pages(values.data(), count);
    values.resize(count + 1);
    return values;
  };
  const Index n_impostors = std::count(same.begin(), same.end(), 0);
  ScoresByClass out{with_room(scores.size() - n_impostors), with_room(n_impostors)};
  // Each score is written to both classes and kept by one, which spares an unpredictable branch.
  for (Index i = 0, n_genuine = 0; i < scores.size(); n_genuine += same[i++] != 0) {
    out.genuine[n_genuine] = out.impostor[i - n_genuine] = scores[i];
  }
  out.genuine.pop_back();
  out.impostor.pop_back();
  return out;
}

}  // namespace pvcore
