#include "gallery/search.hpp"

#include <atomic>

#include "base/checks.hpp"
#include "gallery/pooled_score.hpp"
#include "gallery/shortlist.hpp"

namespace pvcore {
namespace {

constexpr Index kBatchRows = 2048;       // queries encoded at once
constexpr Index kBatchValues = 1 << 23;  // held for those queries: some 100 MB
constexpr Index kBandRows = 512;         // queries in one task
/// Up to here the speed of memory is the limit, so each query starts on half of the codes.
constexpr Index kFewQueries = 2;
/// The groups that all of a band's queries scan in turn. They stay in the second-level cache.
constexpr Index kTileBytes = 1 << 18, kMaxTileGroups = 64;
constexpr Index kGroupsAhead = 2;         // Their scan takes about as long as a fetch from memory.
constexpr Index kTaskProducts = 1 << 25;  // a tenth of a millisecond

const CodeScans& fastest_scans() {
  static const CodeScans scans = available_code_scans().back();
  return scans;
}

// The search for one batch of queries.
class BatchSearch {
 public:
  BatchSearch(const SearchIndex& index, const PairForm& exact, Range queries, Index k,
              const Excluded& excluded, const Execution& execution)
      : index_(index),
        store_(index.store()),
        execution_(execution),
        exact_(exact),
        excluded_(excluded),
        k_(k),
        first_(queries.first),
        count_(queries.count),
        coded_(index.encoder(), *store_.frame, exact),
        cutoffs_(count_),
        workers_(thread_count(execution)) {
    for (auto& cutoff : cutoffs_) cutoff.store(-kInfinity, std::memory_order_relaxed);
  }

  void scan() {
    const Index group_bytes = (store_.codes.n_steps + 1) * 2 * kStepBytes;
    const Index n_groups = ceil_div(store_.codes.size, kGroupRows);
    const Index tile = std::clamp<Index>(kTileBytes / group_bytes, 1, kMaxTileGroups);
    // A small gallery is shared out by query instead.
    const Index share = ceil_div(count_ * ceil_div(n_groups, tile), 4 * length(workers_));
    const Blocks bands(
        count_, std::clamp<Index>(ceil_div(share, kPanelQueries), 4, kBandRows / kPanelQueries) *
                    kPanelQueries);
    const Index per_task =
        tile * ceil_div(kTaskProducts, (bands.max_size() + kPanelQueries) * tile * group_bytes);
    const Index n_tasks = ceil_div(n_groups, per_task) * bands.count();
    const bool are_few = count_ <= kFewQueries;
    parallel_for(n_tasks, execution_, [&](Index task, int w) {
      Worker& worker = workers_[w];
      if (worker.lists.empty()) worker.lists.assign(count_, Shortlist(k_));
      worker.hits.reserve(2 * kPanelQueries * kMaxTileGroups);
      const Range band = bands[task % bands.count()];
      const Index first = task / bands.count() * per_task;
      const Range groups{first, std::min(per_task, n_groups - first)};
      for (Index at = first; at < groups.end(); at += tile) {
        const Range some{at, std::min(tile, groups.end() - at)};
        for (Index i = band.first; i < band.end(); i += are_few ? 1 : kPanelQueries) {
          are_few ? scan_roughly(i, some, worker) : scan_panel(i, some, worker);
        }
      }
    });
    if (!are_few) return;
    // Exact scores give the highest cutoff, which halves the groups that still matter.
    for (Index i = 0; i < count_ && n_tasks > 1; ++i) {
      const std::vector<Ranked> best = best_so_far(i, workers_[0]);
      if (length(best) == k_) cutoffs_[i].store(best.back().value, std::memory_order_relaxed);
    }
    parallel_for(n_tasks == 1 ? 1 : length(workers_), execution_, [&](Index w, int) {
      for (Index i = 0; i < count_; ++i) scan_waiting(i, workers_[w]);
    });
  }

  void finish(double* scores, Index* keys) {
    const Encoder& encoder = index_.encoder();
    const Index limit = items_per_task(k_ * (encoder.cost().operations + 64));
    parallel_blocks(count_, limit, execution_, [&](Range rows, int w) {
      for (Index i = rows.first; i < rows.end(); ++i) {
        const std::vector<Ranked> best = best_so_far(i, workers_[w]);
        for (Index j = 0; j < length(best); ++j) {
          scores[i * k_ + j] = best[j].value;
          keys[i * k_ + j] = best[j].key;
        }
      }
    });
  }

 private:
  struct Worker {
    std::vector<Shortlist> lists;              // by query
    std::vector<Ranked> waiting[kFewQueries];  // groups, with the most that they may reach
    Buffer<GroupHit> hits;
    MapScratch scratch;
  };

  Ranked rescore(Index i, Index row, Worker& worker) const {
    return {index_.encoder().score(query_at(exact_, i), index_.entry(row, worker.scratch)),
            store_.rows[row].key};
  }

  std::vector<Ranked> best_so_far(Index i, Worker& own) const {
    Shortlist all(k_);
    for (const Worker& worker : workers_) {
      if (!worker.lists.empty()) all.merge(worker.lists[i]);
    }
    return all.finish([&](Index row) { return rescore(i, row, own); });
  }

  // A cutoff that any thread has reached holds for all. A lost update only leaves it lower.
  float bar_of(Index i, Worker& worker) {
    Shortlist& list = worker.lists[i];
    const double shared = cutoffs_[i].load(std::memory_order_relaxed);
    if (list.cutoff() > shared) cutoffs_[i].store(list.cutoff(), std::memory_order_relaxed);
    list.raise_cutoff(shared);
    return coded_.bar_for(i, list.cutoff());
  }

  void scan_panel(Index first, Range groups, Worker& worker) {
    float bars[kPanelQueries];
    for (Index i = first; i < first + kPanelQueries; ++i) {
      bars[i - first] = i < count_ ? bar_of(i, worker) : std::numeric_limits<float>::quiet_NaN();
    }
    GroupHit* hits = worker.hits.data();
    offer(first, hits,
          fastest_scans().panel(store_.codes.view(false), groups.first, groups.end(),
                                coded_.view(first, bars), hits),
          worker);
  }

  // A rough scan leaves many groups in doubt while the cutoff is still low. So only those that seem
  // to reach it are scanned in full at once. The others wait, and by the end few of them matter.
  void scan_roughly(Index i, Range groups, Worker& worker) {
    const ShortCodes& codes = store_.codes;
    const float bar = bar_of(i, worker);
    const CodedQueries query = coded_.view(i, &bar);
    const GroupHit* end = fastest_scans().rough(codes.view(true), groups.first, groups.end(), query,
                                                worker.hits.data());
    for (const GroupHit* hit = worker.hits.data(); hit < end;) {
      const Index group = hit->group;
      float likely = -std::numeric_limits<float>::infinity(), most = likely;
      for (; hit < end && hit->group == group; ++hit) {
        for (unsigned mask = hit->mask, lane = 0; mask != 0; mask >>= 1, ++lane) {
          if (!(mask & 1)) continue;
          const Index row = group * kGroupRows + lane;
          const float product = *query.scales * static_cast<float>(hit->sums[lane]);
          const float rough = codes.selves[row] + codes.scales[row] * product;
          likely = std::max(likely, rough);
          most = std::max(most, rough + *query.norms * codes.rough_errors[row]);
        }
      }
      if (likely >= bar_of(i, worker)) {
        scan_fully(i, group, worker);
      } else {
        worker.waiting[i].push_back({most, group});
      }
    }
  }

  void scan_fully(Index i, Index group, Worker& worker) {
    const float bar = bar_of(i, worker);
    GroupHit found[2];
    offer(i, found,
          fastest_scans().one(store_.codes.view(false), group, group + 1, coded_.view(i, &bar),
                              found),
          worker);
  }

  void scan_waiting(Index i, Worker& worker) {
    if (worker.lists.empty()) return;
    const float bar = bar_of(i, worker);
    std::vector<Ranked>& waiting = worker.waiting[i];
    drop_if(waiting, [&](const Ranked& group) { return group.value < bar; });
    const Index size = store_.codes.plane_size(kGroupRows);
    for (Index at = -kGroupsAhead; at < length(waiting); ++at) {
      if (at + kGroupsAhead < length(waiting)) {
        for (const char* plane : {store_.codes.high.get(), store_.codes.low.get()}) {
          prefetch(plane + waiting[at + kGroupsAhead].key * size, size);
        }
      }
      if (at >= 0) scan_fully(i, waiting[at].key, worker);
    }
  }

  void offer(Index first, const GroupHit* hit, const GroupHit* end, Worker& worker) {
    for (; hit < end; ++hit) {
      const Index i = first + hit->query;
      Shortlist& list = worker.lists[i];
      for (unsigned mask = hit->mask, lane = 0; mask != 0; mask >>= 1, ++lane) {
        const Index row = hit->group * kGroupRows + lane;
        if (!(mask & 1) || store_.codes.selves[row] == -kInfinity) continue;
        const auto [score, error] = coded_.estimate(i, store_.codes, row, hit->sums[lane]);
        if (score + error < list.cutoff()) continue;
        if (excluded_ && excluded_(first_ + i, store_.rows[row])) continue;
        list.offer(score, error, row, [&](Index other) { return rescore(i, other, worker); });
      }
    }
  }

  const SearchIndex& index_;
  const EntryStore& store_;
  const Execution& execution_;
  const PairForm& exact_;
  const Excluded& excluded_;
  Index k_, first_, count_;
  QueryCodes coded_;
  std::vector<std::atomic<double>> cutoffs_;
  std::vector<Worker> workers_;
};

/// encode(rows, out) gives the exact encodings of some of the n queries.
SearchResult search_in_batches(const SearchIndex& index, Index n,
                               const std::function<void(Range, PairForm&)>& encode, Index k,
                               const Excluded& excluded, const Execution& execution) {
  require(k > 0, "k must be at least 1, not ", k);
  k = std::min(k, index.size());
  SearchResult result{k, std::vector<double>(n * k, -kInfinity), std::vector<Index>(n * k, -1)};
  if (k == 0) return result;
  // Long shortlists and wide features both make the batches smaller.
  const Index held = std::min(index.size(), 4 * k * thread_count(execution));
  const Index limit = kBatchValues / (held + index.encoder().width());
  const Blocks batches(n, std::clamp<Index>(limit, 16, kBatchRows));
  for (Index b = 0; b < batches.count(); ++b) {
    PairForm exact;
    encode(batches[b], exact);
    BatchSearch batch(index, exact, batches[b], k, excluded, execution);
    batch.scan();
    batch.finish(&result.scores[batches[b].first * k], &result.ids[batches[b].first * k]);
  }
  return result;
}

}  // namespace

SearchResult best_entries(const SearchIndex& index, const Source& queries, Index k,
                          const Execution& execution, const Excluded& excluded) {
  const Encoder& encoder = index.encoder();
  queries.require_width(encoder.n_features());
  if (index.size() == 0) check_values(queries.samples, queries.name);
  const auto encode = [&](Range rows, PairForm& out) {
    encode_rows(encoder, queries, rows.count, rows_from(rows.first), kQueries, out, execution);
  };
  return search_in_batches(index, queries.samples.rows(), encode, k, excluded, execution);
}

SearchResult best_neighbours(const SearchIndex& index, const SearchIndex& queries,
                             const std::vector<Index>& keys, Index k, const Execution& execution) {
  const Encoder& encoder = index.encoder();
  const auto encode = [&](Range rows, PairForm& out) {
    out = as_queries(encoder, queries.entries({&keys[rows.first], rows.count}));
  };
  return search_in_batches(index, length(keys), encode, k, {}, execution);
}

}  // namespace pvcore
