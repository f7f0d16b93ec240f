#include "pairs/blocks.hpp"

#include "base/parallel.hpp"
#include "base/top_k.hpp"
#include "pairs/groups.hpp"

namespace pvcore {
namespace {

// A block's pairs cost size^2 d, and its samples size d^2. At this size neither dwarfs the other
// for common embeddings, and the block holds a few hundred of the impostors beyond a FAR of 1e-3.
constexpr Index kBlockSize = 1024;
// More of one person add same pairs that say little new, and crowd out other people.
constexpr Index kPerPerson = 8;
// A bounded sample keeps most people whole, so that its same pairs are those of the data.
constexpr Index kPerPersonInSample = 32;
// Smaller groups would make poor tiles, so some samples are left out instead.
constexpr Index kMinGroupSize = 64;
// Fewer, and most of a group's pairs could be one person's.
constexpr Index kMinPeopleInGroup = 4;
// The samples in a part that is quick to sweep, and the most that one person gives it.
constexpr Index kPartSize = 8192, kPerPersonInPart = kPartSize / 16;

std::unique_ptr<PairSet> among(const PairSet& pairs, const std::vector<Index>& items,
                               const std::vector<Index>& groups) {
  return all_pairs(at_places(pairs.rows(), items), at_places(pairs.identities(), items),
                   at_places(pairs.cameras(), items), groups);
}

double ratio(Index a, Index b) {
  return b > 0 ? static_cast<double>(a) / static_cast<double>(b) : 0;
}

// The numbers below `count`, in a random order that is the same on every platform.
std::vector<Index> shuffled(Index count, std::uint64_t seed) {
  std::vector<Index> order = first_numbers(count);
  for (Index i = count - 1; i > 0; --i) {
    const auto other = static_cast<Index>(uniform_hash(i, seed) * static_cast<double>(i + 1));
    std::swap(order[i], order[other]);
  }
  return order;
}

// The positions in rows() of each person's samples, in equal runs of up to `limit`, all at random.
std::vector<std::vector<Index>> runs_of_people(const PairSet& pairs, Index limit,
                                               std::uint64_t seed) {
  Groups groups = Groups::by(pairs.identities());
  if (!pairs.groups().empty()) groups = groups.split_by(Groups::by(pairs.groups()));
  std::vector<std::vector<Index>> people(groups.count()), runs, in_random_order;
  for (const Index i : shuffled(length(groups.of), seed)) people[groups.of[i]].push_back(i);
  for (const auto& person : people) {
    const Index n = length(person), n_runs = ceil_div(n, limit);
    for (Index r = 0; r < n_runs; ++r) {
      runs.emplace_back(person.begin() + r * n / n_runs, person.begin() + (r + 1) * n / n_runs);
    }
  }
  for (const Index r : shuffled(length(runs), ~seed)) in_random_order.push_back(std::move(runs[r]));
  return in_random_order;
}

// The items of each block, for `subset`.
std::vector<std::vector<Index>> deal_items(const PairSet& pairs, Index size, Index per_person,
                                           std::uint64_t seed) {
  const Index n_blocks = ceil_div(length(pairs.rows()), size);
  std::vector<std::vector<Index>> items(n_blocks);
  if (pairs.is_listed()) {
    Index dealt = 0;
    for (const Index key : shuffled(pairs.size(), seed)) items[dealt++ % n_blocks].push_back(key);
  } else {
    auto runs = runs_of_people(pairs, per_person, seed);
    if (const auto groups = pairs.groups(); !groups.empty()) {  // only a group's samples pair up
      std::stable_sort(runs.begin(), runs.end(),
                       [&](const auto& a, const auto& b) { return groups[a[0]] < groups[b[0]]; });
    }
    Index dealt = 0;
    for (const auto& run : runs) {
      auto& block = items[dealt * n_blocks / length(pairs.rows())];
      block.insert(block.end(), run.begin(), run.end());
      dealt += length(run);
    }
  }
  std::vector<std::vector<Index>> in_random_order;
  for (const Index b : shuffled(n_blocks, seed + 1)) {
    if (!items[b].empty()) in_random_order.push_back(std::move(items[b]));
  }
  return in_random_order;
}

}  // namespace

std::unique_ptr<PairSet> subset(const PairSet& pairs, const std::vector<Index>& items) {
  if (pairs.is_listed()) {
    PairList list;
    list.add(pairs, items);
    return listed_pairs(list.index, list.same);
  }
  return among(pairs, items, at_places(pairs.groups(), items));
}

std::unique_ptr<PairSet> pairs_within_groups(const PairSet& pairs, Index max_pairs,
                                             std::uint64_t seed) {
  const auto share_of = [&](std::size_t count, Index n_pairs) {
    return static_cast<Index>(ratio(max_pairs, n_pairs) * static_cast<double>(count));
  };
  const Index size = std::max(kMinGroupSize, share_of(pairs.rows().size(), pairs.size()));
  std::vector<Index> items, groups;
  for (const auto& block : deal_items(pairs, size, size / kMinPeopleInGroup, seed)) {
    groups.insert(groups.end(), block.size(), length(items));
    items.insert(items.end(), block.begin(), block.end());
  }
  while (true) {
    auto within = among(pairs, items, groups);
    if (within->size() <= max_pairs) return within;
    items.resize(share_of(items.size(), within->size()));
    groups.resize(items.size());
  }
}

// Identities are dealt at random into parts, so positive pairs survive. Only an identity too large
// to share a part is cut into pieces.
std::vector<Dataset> manageable_parts(const Dataset& data, std::uint64_t seed) {
  const PairSet& pairs = data.pairs();
  const Index m = length(pairs.rows()), n_parts = ceil_div(m, kPartSize);
  if (pairs.is_listed() || n_parts <= 2) return {data};
  const Groups people = pairs.within_groups(pairs.identities());
  std::vector<std::vector<Index>> items(n_parts);
  for (Index i = 0; i < m; ++i) {
    const auto pieces = static_cast<double>(ceil_div(people.size_at(i), kPerPersonInPart));
    const auto piece = static_cast<Index>(uniform_hash(i, seed) * pieces);
    const double place = uniform_hash(people.of[i] * m + piece, seed + 1);
    items[static_cast<Index>(place * static_cast<double>(n_parts))].push_back(i);
  }
  std::vector<Dataset> parts;
  for (const auto& own : items) parts.emplace_back(data.samples(), subset(pairs, own));
  return parts;
}

Dataset bounded_sample(const Dataset& data, Index size, std::uint64_t seed) {
  const PairSet& pairs = data.pairs();
  if (length(pairs.rows()) <= size) return data;
  // Where one class is very rare, blocks are added until it appears.
  std::vector<Index> items;
  Index next_try = 0;
  for (const auto& block : deal_items(pairs, size, kPerPersonInSample, seed)) {
    items.insert(items.end(), block.begin(), block.end());
    if (length(items) < next_try) continue;
    auto sample = subset(pairs, items);
    if (sample->n_same() > 0 && sample->n_different() > 0)
      return {data.samples(), std::move(sample)};
    next_try = 2 * length(items);
  }
  return data;
}

Index BlockStream::blocks_per_pass(const PairSet& pairs) {
  return ceil_div(length(pairs.rows()), kBlockSize);
}

BlockStream::Block BlockStream::next() {
  if (blocks_per_pass(pairs_) == 1) return {pairs_, 1, 1};
  if (next_ == blocks_.size()) deal();
  return {*blocks_[next_++], same_factor_, different_factor_};
}

void BlockStream::deal() {
  blocks_.clear();
  next_ = 0;
  seed_ += 2;  // deal_items uses two
  Index n_same = 0, n_different = 0;
  for (const auto& items : deal_items(pairs_, kBlockSize, kPerPerson, seed_)) {
    blocks_.push_back(subset(pairs_, items));
    n_same += blocks_.back()->n_same();
    n_different += blocks_.back()->n_different();
  }
  const auto n_blocks = static_cast<double>(blocks_.size());
  same_factor_ = n_blocks * ratio(pairs_.n_same(), n_same);
  different_factor_ = n_blocks * ratio(pairs_.n_different(), n_different);
}

}  // namespace pvcore
