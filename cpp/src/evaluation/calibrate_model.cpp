// Calibration of a model on labelled samples.
#include "base/checks.hpp"
#include "base/parallel.hpp"
#include "base/top_k.hpp"
#include "evaluation/observed.hpp"
#include "metrics/rate_curve.hpp"
#include "model/training_rows.hpp"
#include "model/vouching.hpp"
#include "pairs/moments.hpp"
#include "pairs/people.hpp"
#include "pairs/repeats.hpp"

namespace pvcore {
namespace {

constexpr Index kSelfScores = 15;  // Their median is that of a typical sample.

double self_score(const Model& model, const Dataset& data, const Execution& execution) {
  const std::vector<Index>& rows = data.pairs().rows();
  std::vector<IndexPair> index;
  for (Index k = 0; k < kSelfScores; ++k) {
    const Index row = rows[k * length(rows) / kSelfScores];
    index.push_back({row, row});
  }
  std::vector<double> scores = pair_scores(model, {data.samples(), index}, execution);
  return median_of(scores.begin(), scores.end());
}

Decision from_list(const Model& model, const Dataset& data, const Target& target,
                   const Execution& execution) {
  const PairSet& pairs = data.pairs();
  const Groups people = people_in(data);
  std::vector<IndexPair> index, owners;
  std::vector<std::uint8_t> same;
  for (Index key = 0; key < pairs.size(); ++key) {
    const auto [i, j] = pairs.pair(key);
    const IndexPair rows = pairs.rows_of(key);
    if (is_zero_row(data.samples(), rows.first) || is_zero_row(data.samples(), rows.second))
      continue;
    if (pairs.label(key) > 0 && are_equal_rows(data.samples(), rows)) continue;
    index.push_back(rows);
    owners.push_back({people.of[i], people.of[j]});
    same.push_back(pairs.label(key) > 0);
  }
  const std::vector<double> scores = pair_scores(model, {data.samples(), index}, execution);
  return calibrate_trials({scores, same, owners, self_score(model, data, execution)}, target);
}

/// The same samples without the zero rows, and with their people numbered from 0.
Dataset usable(const Dataset& data) {
  const PairSet& pairs = data.pairs();
  const auto items = numbers_where(
      length(pairs.rows()), [&](Index i) { return !is_zero_row(data.samples(), pairs.rows()[i]); });
  require(items.size() > 1, "X has no two rows that are not all zeros");
  const auto kept = [&](Span<const Index> labels) { return at_places(labels, items); };
  return {data.samples(), all_pairs(kept(pairs.rows()), Groups::by(kept(pairs.identities())).of,
                                    kept(pairs.cameras()), kept(pairs.groups()))};
}

Index n_pairs_of_people(const PairSet& pairs) {
  const Groups groups = pairs.by_group(), people = pairs.within_groups(pairs.identities());
  // Two people meet if they share a group, unless one and the same camera alone saw both.
  constexpr Index kUnseen = -1, kSeveral = -2;
  const Groups views = pairs.within_groups(pairs.cameras());
  std::vector<Index> group_of(people.count()), view_of(people.count(), kUnseen);
  for (Index i = 0; i < length(people.of); ++i) {
    group_of[people.of[i]] = groups.of[i];
    Index& view = view_of[people.of[i]];
    view = view == kUnseen || view == views.of[i] ? views.of[i] : kSeveral;
  }
  view_of.erase(std::remove(view_of.begin(), view_of.end(), kSeveral), view_of.end());
  return Groups::by(group_of).n_pairs() - Groups::by(view_of).n_pairs();
}

void count_pairs(const PairSet& pairs, Impostors& impostors) {
  // A sample's partners are its group, less its own person and its own camera.
  const Groups groups = pairs.by_group(), people = pairs.within_groups(pairs.identities());
  const Groups views = pairs.within_groups(pairs.cameras()), both = people.split_by(views);
  for (Index i = 0; i < length(pairs.rows()); ++i) {
    const Index partners =
        groups.size_at(i) - people.size_at(i) - views.size_at(i) + both.size_at(i);
    impostors.pairs_by_person[pairs.identities()[i]] += static_cast<double>(partners);
  }
  impostors.n_pairs += pairs.n_different();
  impostors.n_pairs_of_people += n_pairs_of_people(pairs);
}

Decision from_identities(const Model& model, const Dataset& data, const Target& target,
                         const Execution& execution) {
  const PairSet& all = data.pairs();
  const Index n_people = Groups::by(all.identities()).count();
  Impostors impostors;
  impostors.pairs_by_person.resize(n_people);
  impostors.self_score = self_score(model, data, execution);
  std::vector<TopK> highest(thread_count(execution),
                            TopK(n_highest(all.n_different(), n_pairs_of_people(all))));
  const auto observer = [&](const PairSet& pairs) -> Visitor {
    count_pairs(pairs, impostors);
    return [&](const Run& run) {
      TopK& kept = highest[run.worker];
      for (Index k = 0; k < run.size; ++k) {
        if (run.values[k] < kept.cutoff() || run.labels[k] > 0) continue;
        const auto [i, j] = pairs.pair(run.first_key + k);
        kept.offer(run.values[k], pairs.identities()[i] * n_people + pairs.identities()[j]);
      }
      return 0.0;
    };
  };
  const Roc roc = evaluate_observed(model, data, execution, kMaxScores, observer);
  for (const auto [score, key] : merged(highest)) {
    impostors.highest.push_back({score, {key / n_people, key % n_people}});
  }
  return decide(roc, impostors, target);
}

/// From now on the threshold holds for samples like these.
std::optional<TrainingStatistics> usual_from_now(const Model& model, const Dataset& data) {
  const Voucher voucher(model);
  std::optional<TrainingStatistics> theirs = training_statistics(data);
  const bool are_new =
      !voucher.has_statistics() ||
      are_of_a_new_kind(input_problems(voucher, data.samples()), data.samples().rows());
  if (!are_new && (model.training->variation || !theirs || !theirs->variation))
    return model.training;
  if (theirs) theirs->rows = model.training ? model.training->rows : nullptr;
  return theirs;
}

}  // namespace

void calibrate_model(Model& model, const Dataset& data, const Target& target,
                     const Execution& execution) {
  check_target(target);
  check_width(data.samples(), model.n_features(), "X");
  training_pairs(data);
  refuse_repeats(data);
  const Target wanted = inheriting(target, model.calibration);
  const bool is_biased = has_learned_from(model, data.samples(), data.pairs().rows());
  require(!is_biased || !wanted.false_accept_rate, kLearnedFromThese);
  Decision decision = data.pairs().is_listed()
                          ? from_list(model, data, wanted, execution)
                          : from_identities(model, usable(data), wanted, execution);
  if (wanted.false_accept_rate) {
    decision.calibration.require_threshold_for(*wanted.false_accept_rate);
  }
  // The least error may be set on the training pairs, as the papers do, but no rate follows.
  if (is_biased) decision.calibration.curve = RateCurve{wanted.confidence, 0, 0, {1}, {kInfinity}};
  model.training = usual_from_now(model, data);
  model.threshold = decision.threshold;
  model.threshold_is_given = false;
  model.calibration = std::move(decision.calibration);
}

}  // namespace pvcore
