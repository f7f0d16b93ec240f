#include "gallery/search.hpp"

#include <atomic>
#include <cmath>

#include "base/checks.hpp"
#include "base/dispatch.hpp"
#include "gallery/shortlist.hpp"
#include "linalg/blas.hpp"

namespace pvcore {
namespace {

constexpr Index kBatchRows = 2048;       // queries encoded at once
constexpr Index kBatchValues = 1 << 23;  // held for those queries: some 100 MB
constexpr Index kBandRows = 512;         // queries in one product
constexpr Index kFewQueries = 8;         // up to here, BLAS spends longer packing than multiplying
/// Narrower rows save too little memory traffic to pay for a bound on each.
constexpr Index kMinCodedWidth = 32;
/// Rescoring more of a block's entries than this would cost more than reading its floats.
constexpr Index kMaxSurvivors = kBlockRows / 16;
constexpr double kFloatRounding = 0x1p-24;
constexpr double kFloatRange = 1e37;

// out = a B, for one row a.
PVCORE_CLONES void combine_rows(const float* a, const float* b, Index depth, Index stride, Index n,
                                float* out) {
  std::fill_n(out, n, 0.0f);
  Index c = 0;
  for (; c + 4 <= depth; c += 4, b += 4 * stride) {
    const float a0 = a[c], a1 = a[c + 1], a2 = a[c + 2], a3 = a[c + 3];
#pragma omp simd
    for (Index j = 0; j < n; ++j) {
      out[j] += a0 * b[j] + a1 * b[stride + j] + a2 * b[2 * stride + j] + a3 * b[3 * stride + j];
    }
  }
  for (; c < depth; ++c, b += stride) add_scaled(a[c], b, out, n);
}

// The search for one batch of queries. A score is about
// constant[query] + rough_left[query] . rough_z[row] + rough_self[row].
class BatchSearch {
 public:
  BatchSearch(const SearchIndex& index, const PairForm& exact, Range queries, Index k,
              const Excluded& excluded, const Execution& execution)
      : index_(index),
        encoder_(index.encoder()),
        execution_(execution),
        exact_(exact),
        excluded_(excluded),
        k_(k),
        first_(queries.first),
        count_(queries.count),
        rough_left_(count_, encoder_.width()),
        constant_(count_),
        norm_(count_),
        cutoffs_(count_),
        workers_(thread_count(execution)) {
    parallel_blocks(count_, items_per_task(8 * encoder_.width()), execution,
                    [&](Range rows, int) { round_to_single(rows); });
  }

  void scan() {
    const Index n_blocks = ceil_div(index_.size(), kBlockRows);
    // A small gallery is shared out by query instead.
    const Index share = ceil_div(count_ * n_blocks, 4 * length(workers_));
    const Blocks bands(count_, std::clamp<Index>(share, 64, kBandRows));
    const Index block_cost = (bands.max_size() + 4) * kBlockRows * (encoder_.width() + 8);
    const Index per_task = ceil_div(1 << 22, block_cost);
    const Index n_tasks = ceil_div(n_blocks, per_task) * bands.count();
    parallel_for(n_tasks, execution_, [&](Index task, int worker) {
      const Index first = task / bands.count() * per_task;
      for (Index b = first; b < std::min(first + per_task, n_blocks); ++b) {
        scan_tile(bands[task % bands.count()], b, workers_[worker]);
      }
    });
  }

  void finish(double* scores, Index* keys) {
    const Index limit = items_per_task(k_ * (encoder_.width() + 64));
    parallel_blocks(count_, limit, execution_, [&](Range rows, int) {
      for (Index i = rows.first; i < rows.end(); ++i) {
        Shortlist all(k_);
        for (const Worker& worker : workers_) {
          if (!worker.lists.empty()) all.merge(worker.lists[i]);
        }
        const std::vector<Ranked>& best = all.finish([&](Index row) { return rescore(i, row); });
        for (Index j = 0; j < length(best); ++j) {
          scores[i * k_ + j] = best[j].value;
          keys[i * k_ + j] = best[j].key;
        }
      }
    });
  }

 private:
  struct Worker {
    std::vector<Shortlist> lists;  // by query
    Buffer<float> tile;
    ShortCodes::Scratch scratch;
  };

  void round_to_single(Range rows) {
    RowVec left(encoder_.width());
    for (Index i = rows.first; i < rows.end(); ++i) {
      constant_[i] = encoder_.move_query(index_.origin(), query_at(exact_, i), left.data());
      rough_left_.row(i) = left.cast<float>();
      norm_[i] = left.norm();
      cutoffs_[i].store(-kInfinity, std::memory_order_relaxed);
    }
  }

  // A float dot product of n terms is off by at most n roundings of |left| |z|, in any order of
  // summation. The other parts cover the conversions, double's own rounding, and underflow.
  double error_bound(Index i, const EntryBlock& block) const {
    const double product = norm_[i] * block.max_norm;
    if (!(product + norm_[i] + block.max_norm + block.max_self < kFloatRange)) return kInfinity;
    const auto n = static_cast<double>(encoder_.width() + 8);
    const double constants =
        std::abs(constant_[i]) + std::abs(exact_.self[i]) + std::abs(encoder_.bias());
    return kFloatRounding * (n * (1 + 2 * n * kFloatRounding) * product + 4 * block.max_self) +
           n * 0x1p-50 * constants + n * (1 + norm_[i] + block.max_norm) / kFloatRange;
  }

  Ranked rescore(Index i, Index row) const {
    return {encoder_.score(query_at(exact_, i), index_.at_row(row)), index_.keys()[row]};
  }

  bool is_excluded(Index i, Index row) const {
    return excluded_ && excluded_(first_ + i, index_.keys()[row]);
  }

  void scan_tile(Range band, Index b, Worker& worker) {
    if (worker.lists.empty()) worker.lists.assign(count_, Shortlist(k_));
    const EntryBlock& block = index_.block(b);
    const Index n = std::min(kBlockRows, index_.size() - b * kBlockRows);
    Eigen::Map<Dense<float>> tile(worker.tile.reserve(band.count * n), band.count, n);
    if (band.count > kFewQueries) {
      gemm<float>(Layout::kAB, rough_left_.middleRows(band.first, band.count),
                  block.rough_z.leftCols(n), tile);
    }
    for (Index i = band.first; i < band.end(); ++i) {
      Shortlist& list = worker.lists[i];
      float* products = tile.row(i - band.first).data();
      // A cutoff that any thread has reached holds for all. A lost update only leaves it lower.
      const double shared = cutoffs_[i].load(std::memory_order_relaxed);
      list.raise_cutoff(shared);
      if (band.count > kFewQueries) {
        scan_floats(i, b, products, n, list);
      } else if (n < kBlockRows || !scan_codes(i, b, list, worker.scratch)) {
        combine_rows(rough_left_.row(i).data(), block.rough_z.data(), encoder_.width(),
                     block.rough_z.cols(), n, products);
        scan_floats(i, b, products, n, list);
      }
      if (list.cutoff() > shared) cutoffs_[i].store(list.cutoff(), std::memory_order_relaxed);
    }
  }

  // For a full block. False, with nothing offered, if its codes cannot rule out most of it.
  bool scan_codes(Index i, Index b, Shortlist& list, ShortCodes::Scratch& scratch) {
    const EntryBlock& block = index_.block(b);
    // The codes stand for the floats, so the floats' error counts too. It covers double's rounding.
    const double needed = list.cutoff() - constant_[i] - error_bound(i, block);
    if (encoder_.width() < kMinCodedWidth || needed == -kInfinity) return false;
    const Vec& most =
        block.codes.bound_scores(rough_left_.row(i).data(), block.rough_self.data(), scratch);
    Index survivors[kMaxSurvivors], n_survivors = 0;
    for (Index j = 0; j < kBlockRows; ++j) {
      if (most[j] < needed) continue;
      if (n_survivors == kMaxSurvivors) return false;
      survivors[n_survivors++] = b * kBlockRows + j;
    }
    const auto exact = [&](Index row) { return rescore(i, row); };
    for (const Index row : Span<const Index>(survivors, n_survivors)) {
      if (!is_excluded(i, row)) list.offer(exact(row).value, 0, row, exact);
    }
    return true;
  }

  void scan_floats(Index i, Index b, const float* products, Index n, Shortlist& list) {
    const EntryBlock& block = index_.block(b);
    const float* self = block.rough_self.data();
    const double error = error_bound(i, block);
    for (Index j = 0; j < n; ++j) {
      const double needed = list.cutoff() - constant_[i] - error;
      const auto cutoff = static_cast<float>(needed - 2 * kFloatRounding * std::abs(needed));
      j += first_reaching(products + j, self + j, cutoff, n - j);
      if (j == n) break;
      if (is_excluded(i, b * kBlockRows + j)) continue;
      const double score = error < kInfinity ? constant_[i] + products[j] + self[j] : 0;
      list.offer(score, error, b * kBlockRows + j, [&](Index row) { return rescore(i, row); });
    }
  }

  const SearchIndex& index_;
  const Encoder& encoder_;
  const Execution& execution_;
  const PairForm& exact_;
  const Excluded& excluded_;
  Index k_, first_, count_;
  Dense<float> rough_left_;
  Vec constant_, norm_;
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
    encoder.resize(out, rows.count, kQueries);
    for (Index i = 0; i < rows.count; ++i) {
      const Entry entry = queries.at_key(keys[rows.first + i]);
      std::copy_n(entry.z, encoder.width(), out.right.row(i).data());
      out.self[i] = entry.self;
    }
    if (encoder.reads_left()) encoder.fill_left(out.right, out.left);
  };
  return search_in_batches(index, length(keys), encode, k, {}, execution);
}

}  // namespace pvcore
