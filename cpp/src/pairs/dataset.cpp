#include "pvcore/dataset.hpp"

#include <unordered_set>

#include "base/checks.hpp"
#include "base/parallel.hpp"
#include "base/top_k.hpp"
#include "pairs/blocks.hpp"
#include "pairs/moments.hpp"
#include "pairs/repeats.hpp"

namespace pvcore {
namespace {

constexpr Index kMaxSamples = (Index{1} << 31) - 1;  // so that m^2 pair keys fit 64 bits
// To choose a pair, list it and sweep it.
constexpr double kBytesPerListedPair = 160;

// Draws from one set: random positives, then the nearest negatives, then
// random negatives that are not among the nearest.
void choose(const PairSet& pairs, Samples samples, Index n_same, Index n_different,
            std::uint64_t seed, const Execution& execution, PairList& choice) {
  if (pairs.size() == 0) return;
  const PairForm form = negated_distances(centred(pairs, samples).rows);
  const auto workers = static_cast<std::size_t>(thread_count(execution));
  std::vector<TopK> positives(workers, TopK(n_same)), nearest(workers, TopK(n_different / 2));
  std::vector<TopK> random(workers, TopK(n_different));
  pairs.visit(
      form,
      [&](const Run& run) {
        for (Index k = 0; k < run.size; ++k) {
          const Index key = run.first_key + k;
          (run.labels[k] > 0 ? positives : random)[run.worker].offer(uniform_hash(key, seed), key);
          if (run.labels[k] < 0) nearest[run.worker].offer(run.values[k], key);
        }
        return 0.0;
      },
      execution);

  std::unordered_set<Index> negatives;
  std::vector<Index> keys;
  for (const Ranked& item : merged(positives)) keys.push_back(item.key);
  for (auto* kind : {&nearest, &random}) {
    for (const Ranked& item : merged(*kind)) {
      if (length(negatives) < n_different && negatives.insert(item.key).second) {
        keys.push_back(item.key);
      }
    }
  }
  std::sort(keys.begin(), keys.end());
  choice.add(pairs, keys);
}

// Takes from `remaining` the share that `part` has in `whole`, and `part` from `whole`.
Index take_share(Index& remaining, Index part, Index& whole) {
  if (part == 0) return 0;
  const double fraction = static_cast<double>(part) / static_cast<double>(whole);
  const Index share =
      std::min<Index>(part, std::llround(fraction * static_cast<double>(remaining)));
  remaining -= share;
  whole -= part;
  return share;
}

}  // namespace

Dataset::Dataset(Samples samples, std::shared_ptr<const PairSet> pairs)
    : samples_(samples), pairs_(std::move(pairs)) {}

Dataset Dataset::from_identities(Samples samples, Span<const Index> identities,
                                 Span<const Index> cameras) {
  require(samples.rows() > 0, "X is empty");
  require(samples.rows() <= kMaxSamples, "X has ", samples.rows(), " samples; the limit is ",
          kMaxSamples);
  require(identities.size() == samples.rows(), "X has ", samples.rows(), " samples, but y has ",
          identities.size(), " labels");
  require(cameras.empty() || cameras.size() == samples.rows(), "X has ", samples.rows(),
          " samples, but cameras has ", cameras.size(), " labels");
  check_values(samples, "X");
  const std::vector<Index> rows = rows_without_repeats(samples, identities);
  auto pairs = all_pairs(rows, at_places(identities, rows), at_places(cameras, rows), {});
  if (pairs->n_same() == 0) pairs = all_pairs(identities, cameras);
  return {samples, std::move(pairs)};
}

Dataset Dataset::from_pairs(const Pairs& pairs, Span<const std::uint8_t> same) {
  require(!pairs.index.empty(), "X is empty");
  require(same.size() == pairs.index.size(), "X has ", pairs.index.size(), " pairs, but y has ",
          same.size(), " labels");
  check_pairs(pairs, "X");
  return {pairs.samples, listed_pairs(pairs.index, same)};
}

std::vector<Index> Dataset::rows() const {
  std::vector<Index> rows = pairs_->rows();
  std::sort(rows.begin(), rows.end());
  return rows;
}

Index Dataset::n_same() const { return pairs_->n_same(); }
Index Dataset::n_different() const { return pairs_->n_different(); }

IndexPair Dataset::pair(Index key) const {
  require(pairs_->contains(key), "the data have no pair with key ", key);
  return pairs_->rows_of(key);
}

Dataset Dataset::sampled(Index max_pairs, std::uint64_t seed, const Execution& execution) const {
  require(max_pairs >= 2, "max_pairs must be at least 2, not ", max_pairs);
  pairs_->require_same();
  pairs_->require_different();
  if (pairs_->size() <= max_pairs) return *this;

  const bool list_fits =
      kBytesPerListedPair * static_cast<double>(max_pairs) <= budget_bytes(execution);
  if (!pairs_->is_listed() && pairs_->groups().empty() &&
      (max_pairs > kMaxListedPairs || !list_fits)) {
    auto within = pairs_within_groups(*pairs_, max_pairs, seed);
    if (within->n_same() > 0 && within->n_different() > 0) return {samples_, std::move(within)};
  }

  const std::vector<Dataset> parts = manageable_parts(*this, seed);
  Index same = 0, different = 0;
  for (const Dataset& part : parts) same += part.n_same(), different += part.n_different();

  Index wanted_same = std::min(same, std::max(max_pairs / 2, max_pairs - different));
  Index wanted_different = max_pairs - wanted_same;
  PairList choice;
  for (const Dataset& part : parts) {
    choose(part.pairs(), samples_, take_share(wanted_same, part.n_same(), same),
           take_share(wanted_different, part.n_different(), different), seed, execution, choice);
  }
  return from_pairs({samples_, choice.index}, choice.same);
}

}  // namespace pvcore
