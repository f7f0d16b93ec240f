#include "base/checks.hpp"
#include "base/dispatch.hpp"
#include "model/batches.hpp"
#include "model/pair_threshold.hpp"
#include "model/vouching.hpp"
#include "pvcore/scoring.hpp"

namespace pvcore {
namespace {

// Scores a few pairs straight from their samples.
class BlockScorer {
 public:
  void score(const Encoder& encoder, const Source& source, const IndexPair* index, Index count,
             double* out) {
    if (count > first_.self.size()) {
      encoder.resize(first_, count, kQueries);
      encoder.resize(second_, count, kEntries);
    }
    const auto firsts = [&](Index k) { return index[k].first; };
    const auto seconds = [&](Index k) { return index[k].second; };
    encoder.encode(workspace_.load(source, count, firsts), kQueries, first_, 0, workspace_);
    encoder.encode(workspace_.load(source, count, seconds), kEntries, second_, 0, workspace_);
    for (Index k = 0; k < count; ++k) {
      out[k] = encoder.score(query_at(first_, k), entry_at(second_, k));
    }
  }

 private:
  Workspace workspace_;
  PairForm first_, second_;
};

// Encodes the two samples together, so that the model's matrices are read only once.
class OnePairScorer {
 public:
  explicit OnePairScorer(const Encoder& encoder)
      : encoder_(encoder), raw_(2, encoder.n_features()) {
    encoder.resize(encoded_, 2, kQueries);
    workspace_.reserve(2 * encoder.cost().widest);
  }

  /// It does not allocate.
  double score(const Source& x, const Source& y, IndexPair rows) {
    x.read(rows.first, raw_.row(0).data());
    y.read(rows.second, raw_.row(1).data());
    encoder_.encode(raw_, kQueries, encoded_, 0, workspace_);
    return encoder_.score(query_at(encoded_, 0), entry_at(encoded_, 1));
  }

 private:
  const Encoder& encoder_;
  Mat raw_;
  PairForm encoded_;
  Workspace workspace_;
};

void score_by_block(const Encoder& encoder, const Source& source, double* out,
                    const Execution& execution) {
  const Index n = source.index.size();
  std::vector<BlockScorer> scorers(thread_count(execution));
  parallel_blocks(n, encoder.cost().block_rows(n), execution, [&](Range block, int worker) {
    scorers[worker].score(encoder, source, &source.index[block.first], block.count,
                          out + block.first);
  });
}

// The encoded samples, each a row of [left, self, z], so that either side of a pair is one run of
// memory. Pairs visit them at random, which is why they are on huge pages and fetched ahead.
class Table {
 public:
  static Index row_size(const Encoder& encoder) {
    return (encoder.reads_left() ? 2 : 1) * encoder.width() + 1;
  }

  Table(const Encoder& encoder, const Source& source, const std::vector<Index>& rows,
        const Execution& execution)
      : encoder_(encoder), size_(row_size(encoder)), left_(size_ - 1 - encoder.width()) {
    MatMap table(values_.reserve(length(rows) * size_), length(rows), size_);
    const auto store = [&](Range part, const PairForm& block, int) {
      auto out = table.middleRows(part.first, part.count);
      if (left_ > 0) out.leftCols(left_) = block.left;
      out.col(left_) = block.self;
      out.rightCols(encoder.width()) = block.right;
    };
    for_each_block(encoder, source, encoder.blocks(length(rows)), rows_in(rows), kQueries,
                   execution, store);
  }

  PVCORE_INLINE void prefetch(IndexPair pair) const {
    const Index run = std::min<Index>(encoder_.width() + 1, 256);  // then the hardware takes over
    for (const double* row : {at(pair.first), at(pair.second) + left_}) {
      for (Index i = 0; i < run; i += 8) prefetch_line(row + i);
    }
  }

  double score(IndexPair pair) const {
    const double *x = at(pair.first), *y = at(pair.second);
    return encoder_.score({x + left_ + 1, x[left_], x}, {y + left_ + 1, y[left_]});
  }

 private:
  const double* at(Index row) const { return values_.data() + row * size_; }

  const Encoder& encoder_;
  Index size_, left_;
  Buffer<double> values_;
};

void score_by_table(const Encoder& encoder, const Source& source, const UsedRows& used, double* out,
                    const Execution& execution) {
  constexpr Index kAhead = 2;
  const Table table(encoder, source, used.rows, execution);
  const Index limit = items_per_task(encoder.width() + 16);
  parallel_blocks(source.index.size(), limit, execution, [&](Range block, int) {
    std::vector<IndexPair> pairs(block.count);
    for (Index k = 0; k < block.count; ++k) {
      const auto [i, j] = source.index[block.first + k];
      pairs[k] = {used.place[i], used.place[j]};
    }
    for (Index k = 0; k < block.count; ++k) {
      if (k + kAhead < block.count) table.prefetch(pairs[k + kAhead]);
      out[block.first + k] = table.score(pairs[k]);
    }
  });
}

void check_index(const Pairs& pairs) {
  const auto rows = static_cast<std::uint64_t>(pairs.samples.rows());
  bool outside = false;
  for (const auto [i, j] : pairs.index) {
    outside |= std::max(static_cast<std::uint64_t>(i), static_cast<std::uint64_t>(j)) >= rows;
  }
  if (outside) check_pairs(pairs, "X");
}

}  // namespace

std::vector<double> pair_scores(const Model& model, const Pairs& pairs,
                                const Execution& execution) {
  const Source source{pairs.samples, "X", pairs.index};
  Source{pairs.samples.middle_rows(0, 0), "X"}.require_width(model.n_features());
  check_index(pairs);
  const Encoder encoder(model);
  const Index n = pairs.index.size();
  if (n == 1) return {OnePairScorer(encoder).score(source, source, pairs.index[0])};
  std::vector<double> scores(n);

  // Each sample is mapped once if samples recur and their features fit a quarter of the budget.
  if (n > 16 && pairs.samples.rows() < 64 * n) {
    const UsedRows used(pairs.index);
    const auto bytes = static_cast<double>(8 * length(used.rows) * Table::row_size(encoder));
    if (length(used.rows) <= n && bytes <= budget_bytes(execution) / 4) {
      score_by_table(encoder, source, used, scores.data(), execution);
      return scores;
    }
  }
  score_by_block(encoder, source, scores.data(), execution);
  return scores;
}

struct PairScorer::State {
  explicit State(const Model& source)
      : model(source), encoder(model), scorer(encoder), voucher(model) {}

  Model model;
  Encoder encoder;
  OnePairScorer scorer;
  Voucher voucher;
};

PairScorer::PairScorer(const Model& model) : state_(std::make_unique<State>(model)) {}
PairScorer::PairScorer(PairScorer&&) noexcept = default;
PairScorer& PairScorer::operator=(PairScorer&&) noexcept = default;
PairScorer::~PairScorer() = default;

double PairScorer::operator()(Samples x, Samples y) {
  const Source first{x, "x"}, second{y, "y"};
  for (const Source& source : {first, second}) {
    require(source.samples.rows() == 1, source.name, " must be one sample, not ",
            source.samples.rows());
    source.require_width(state_->model.n_features());
  }
  const double score = state_->scorer.score(first, second, {0, 0});
  return is_zero_row(x, 0) || is_zero_row(y, 0) ? std::numeric_limits<float>::lowest() : score;
}

bool PairScorer::accepts(Samples x, Samples y) {
  const double threshold = pair_threshold(state_->model, {});
  return (*this)(x, y) > threshold && !state_->voucher.fault_of(x, 0) &&
         !state_->voucher.fault_of(y, 0);
}

}  // namespace pvcore
