#include "base/checks.hpp"
#include "base/top_k.hpp"
#include "evaluation/observed.hpp"
#include "model/batches.hpp"

namespace pvcore {
namespace {

// Beyond this many pairs for each score kept, only pairs within random groups of people are scored.
constexpr Index kMaxOversampling = 64;

// Keeps each score with its class's probability, by a hash of the pair's key.
class Collector {
 public:
  Collector(Index n_same, Index n_different, Index max_scores, const Execution& execution)
      : shares_{share(n_different, max_scores), share(n_same, max_scores)},
        workers_(thread_count(execution)) {}

  void offer(double score, bool same, Index key, std::uint64_t seed, int worker) {
    Kept& kept = workers_[worker];
    if (shares_[same] >= 1 || uniform_hash(key, seed) < shares_[same]) {
      kept.scores[same].push_back(score);
    }
  }

  Roc roc() { return {take(true), take(false)}; }

 private:
  struct alignas(64) Kept {
    std::vector<double> scores[2];
  };

  // A sample of a few could come out empty.
  static double share(Index size, Index max_scores) {
    return static_cast<double>(std::max<Index>(max_scores, 32)) / static_cast<double>(size);
  }

  std::vector<double> take(bool same) {
    std::vector<double> all = std::move(workers_[0].scores[same]);
    for (Index w = 1; w < length(workers_); ++w) {
      const std::vector<double> part = std::move(workers_[w].scores[same]);
      all.insert(all.end(), part.begin(), part.end());
    }
    return all;
  }

  double shares_[2];
  std::vector<Kept> workers_;
};

// The same scores as pair_scores gives, so that a threshold set here splits them exactly.
Roc evaluate_listed(const Model& model, const Dataset& data, const Execution& execution,
                    Index max_scores) {
  const PairSet& pairs = data.pairs();
  std::vector<IndexPair> index(pairs.size());
  for (Index key = 0; key < pairs.size(); ++key) {
    const auto [i, j] = pairs.pair(key);
    index[key] = {pairs.rows()[i], pairs.rows()[j]};
  }
  const std::vector<double> scores = pair_scores(model, {data.samples(), index}, execution);
  Collector collector(pairs.n_same(), pairs.n_different(), max_scores, execution);
  for (Index key = 0; key < pairs.size(); ++key) {
    collector.offer(scores[key], pairs.label(key) > 0, key, 0, 0);
  }
  return collector.roc();
}

void collect(const Encoder& encoder, const Source& source, const PairSet& pairs, std::uint64_t seed,
             Collector& collector, const Observer& observer, const Execution& execution) {
  if (pairs.size() == 0) return;
  const Visitor observe = observer ? observer(pairs) : Visitor();
  const Index count = length(pairs.rows());
  const auto row_of = [&](Index i) { return pairs.rows()[i]; };
  const RowVec origin = origin_among(encoder, source, count, row_of);
  PairForm form;
  encode_rows(encoder, source, count, row_of, {true, &origin}, form, execution);
  const auto visitor = [&](const Run& run) {
    for (Index k = 0; k < run.size; ++k) {
      run.values[k] = encoder.finish(run.values[k]);
      collector.offer(run.values[k], run.labels[k] > 0, run.first_key + k, seed, run.worker);
    }
    return observe ? observe(run) : 0.0;
  };
  pairs.visit(form, visitor, execution);
}

}  // namespace

Roc evaluate(const Model& model, const Dataset& data, const Execution& execution,
             Index max_scores) {
  return evaluate_observed(model, data, execution, max_scores, {});
}

Roc evaluate_observed(const Model& model, const Dataset& data, const Execution& execution,
                      Index max_scores, const Observer& observer) {
  require(max_scores > 0, "max_scores must be positive, not ", max_scores);
  Source{data.samples().middle_rows(0, 0), "X"}.require_width(model.n_features());
  const PairSet& pairs = data.pairs();
  pairs.require_same();
  pairs.require_different();
  if (pairs.is_listed()) return evaluate_listed(model, data, execution, max_scores);

  std::vector<std::unique_ptr<PairSet>> owned;
  if (pairs.size() / kMaxOversampling > max_scores) owned = pairs.manageable_parts(0);
  std::vector<const PairSet*> parts;
  for (const auto& part : owned) parts.push_back(part.get());
  if (parts.empty()) parts.push_back(&pairs);

  Index n_same = 0, n_different = 0;
  for (const PairSet* part : parts) n_same += part->n_same(), n_different += part->n_different();
  Collector collector(n_same, n_different, max_scores, execution);
  const Encoder encoder(model);
  for (std::size_t p = 0; p < parts.size(); ++p) {
    collect(encoder, {data.samples(), "X"}, *parts[p], p, collector, observer, execution);
  }
  return collector.roc();
}

}  // namespace pvcore
