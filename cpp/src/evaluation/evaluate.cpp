#include "base/checks.hpp"
#include "base/top_k.hpp"
#include "evaluation/observed.hpp"
#include "model/batches.hpp"
#include "pairs/blocks.hpp"
#include "pairs/moments.hpp"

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

  std::vector<double> take(bool same) {
    std::vector<double> all = std::move(workers_[0].scores[same]);
    for (Index w = 1; w < length(workers_); ++w) {
      const std::vector<double> part = std::move(workers_[w].scores[same]);
      all.insert(all.end(), part.begin(), part.end());
    }
    return all;
  }

 private:
  struct alignas(64) Kept {
    std::vector<double> scores[2];
  };

  // A sample of a few could come out empty.
  static double share(Index size, Index max_scores) {
    return static_cast<double>(std::max<Index>(max_scores, 32)) / static_cast<double>(size);
  }

  double shares_[2];
  std::vector<Kept> workers_;
};

// The same scores as pair_scores gives, so that a threshold set here splits them exactly.
Roc evaluate_listed(const Model& model, const Dataset& data, const Execution& execution,
                    Index max_scores) {
  const PairSet& pairs = data.pairs();
  const std::vector<double> scores =
      pair_scores(model, {data.samples(), PairList(pairs).index}, execution);
  Collector collector(pairs.n_same(), pairs.n_different(), max_scores, execution);
  for (Index key = 0; key < pairs.size(); ++key) {
    collector.offer(scores[key], pairs.label(key) > 0, key, 0, 0);
  }
  return collector.roc();
}

}  // namespace

void for_each_run(const Model& model, Samples samples, const PairSet& pairs,
                  const Execution& execution, const Visitor& visit) {
  const Encoder encoder(model);
  const std::vector<Index>& rows = pairs.rows();
  const PairForm form = encode_together(encoder, samples, length(rows), rows_in(rows), execution);
  const auto finish = [&](const Run& run) {
    for (Index k = 0; k < run.size; ++k) run.values[k] = encoder.finish(run.values[k]);
    return visit(run);
  };
  pairs.visit(form, finish, execution);
}

Roc evaluate(const Model& model, const Dataset& data, const Execution& execution,
             Index max_scores) {
  return evaluate_observed(model, data, execution, max_scores, {});
}

Roc evaluate_observed(const Model& model, const Dataset& data, const Execution& execution,
                      Index max_scores, const Observer& observer) {
  require(max_scores > 0, "max_scores must be positive, not ", max_scores);
  check_width(data.samples(), model.n_features(), "X");
  const PairSet& pairs = training_pairs(data);
  if (pairs.is_listed()) return evaluate_listed(model, data, execution, max_scores);

  const bool are_many = pairs.size() / kMaxOversampling > max_scores;
  const std::vector<Dataset> parts = are_many ? manageable_parts(data, 0) : std::vector{data};

  Index n_same = 0, n_different = 0;
  for (const Dataset& part : parts) n_same += part.n_same(), n_different += part.n_different();
  Collector collector(n_same, n_different, max_scores, execution);
  for (std::size_t p = 0; p < parts.size(); ++p) {
    if (parts[p].pairs().size() == 0) continue;
    const Visitor observe = observer ? observer(parts[p].pairs()) : Visitor();
    for_each_run(model, data.samples(), parts[p].pairs(), execution, [&](const Run& run) {
      for (Index k = 0; k < run.size; ++k) {
        collector.offer(run.values[k], run.labels[k] > 0, run.first_key + k, p, run.worker);
      }
      return observe ? observe(run) : 0.0;
    });
  }
  return collector.roc();
}

Roc evaluate_between(const Model& model, Samples queries, Samples gallery,
                     const RetrievalLabels& labels, const Execution& execution, Index max_scores) {
  require(max_scores > 0, "max_scores must be positive, not ", max_scores);
  require(!labels.leave_one_out, "for the pairs within one set of samples, evaluate a Dataset");
  const Repeats repeats = find_repeats(queries, gallery, labels);
  const Index n = gallery.rows();
  Collector collector(1, queries.rows() * n, max_scores, execution);
  for_each_query(model, queries, gallery, execution, [&](Index i, double* scores, int worker) {
    for (Index j = 0; j < n; ++j) {
      if (labels.gallery_ids[j] < 0 || repeats.in_gallery[j] || j == repeats.of_query[i]) continue;
      if (labels.query_cameras.empty() || labels.query_cameras[i] != labels.gallery_cameras[j]) {
        const bool same = labels.query_ids[i] == labels.gallery_ids[j];
        collector.offer(scores[j], same, i * n + j, 0, worker);
      }
    }
  });
  std::vector<double> genuine = collector.take(true);
  require(!genuine.empty(),
          "the gallery has no true match for any query; are the identities spelt alike?");
  return {std::move(genuine), collector.take(false)};
}

}  // namespace pvcore
