// The threshold that a model has until it is calibrated.
#include "base/top_k.hpp"
#include "learners/metric.hpp"
#include "pairs/blocks.hpp"
#include "pairs/groups.hpp"
#include "pairs/moments.hpp"
#include "pvcore/input_checks.hpp"
#include "pvcore/scoring.hpp"

namespace pvcore {
namespace {

// Up to these sizes, scoring every pair takes a few hundredths of a second.
constexpr Index kFewPairs = 1 << 18, kFewSamples = 1 << 13;
// Draws from each class beyond them. They give either error rate to within a point, and the
// balanced error is flat near its least, so it suffers far less.
constexpr Index kDraws = 2048;

// Pairs by their positions in a PairSet.
struct DrawnPairs {
  std::vector<IndexPair> same, different;
};

// One of `count` things from each of kDraws equal stretches of them, ascending.
Index draw(Index number, Index count) {
  const double place = (static_cast<double>(number) + uniform_hash(number, 0)) / kDraws;
  return std::min(static_cast<Index>(place * static_cast<double>(count)), count - 1);
}

DrawnPairs draw_from_list(const PairSet& pairs) {
  DrawnPairs drawn;
  Index seen[2] = {0, 0};
  for (Index key = 0; key < pairs.size(); ++key) {
    const bool same = pairs.label(key) > 0;
    std::vector<IndexPair>& kept = same ? drawn.same : drawn.different;
    const Index count = same ? pairs.n_same() : pairs.n_different();
    while (length(kept) < kDraws && draw(length(kept), count) == seen[same]) {
      kept.push_back(pairs.pair(key));
    }
    ++seen[same];
  }
  return drawn;
}

// Every same pair is equally likely. Both its samples are then paired with one of another person,
// whose camera cannot be that of both.
DrawnPairs draw_by_identity(const PairSet& pairs) {
  const Span<const Index> cameras = pairs.cameras();
  const auto is_pair = [&](Index i, Index j) {
    return cameras.empty() ? i != j : cameras[i] != cameras[j];
  };
  const Groups people = Groups::by(pairs.identities());
  const Members members(people);
  const std::vector<Index>& by_person = members.all();

  DrawnPairs drawn;
  Index seen = 0, next = draw(0, pairs.n_same());
  for (Index person = 0, start = 0; person < people.count(); start += people.sizes[person++]) {
    const Span<const Index> own = members[person];
    // A person's samples are sorted by camera, so own[a] pairs with all from own[partner] on.
    for (Index a = 0, partner = 0; a < own.size(); ++a) {
      while (partner < own.size() && (partner <= a || !is_pair(own[a], own[partner]))) ++partner;
      const Index end = seen + own.size() - partner;
      while (length(drawn.same) < kDraws && next < end) {
        const IndexPair pair{own[a], own[partner + next - seen]};
        const auto others = static_cast<double>(length(by_person) - own.size());
        const auto place = static_cast<Index>(uniform_hash(length(drawn.same), 1) * others);
        const Index stranger = by_person[place < start ? place : place + own.size()];
        for (const Index i : {pair.first, pair.second}) {
          if (is_pair(i, stranger)) drawn.different.push_back({i, stranger});
        }
        drawn.same.push_back(pair);
        next = draw(length(drawn.same), pairs.n_same());
      }
      seen = end;
    }
  }
  return drawn;
}

Roc roc_of_draws(const Model& model, const Dataset& data, const Execution& execution) {
  const PairSet& pairs = data.pairs();
  const DrawnPairs drawn = pairs.is_listed() ? draw_from_list(pairs) : draw_by_identity(pairs);
  std::vector<IndexPair> index;
  for (const auto* kind : {&drawn.same, &drawn.different}) {
    for (const auto [i, j] : *kind) index.push_back({pairs.rows()[i], pairs.rows()[j]});
  }
  const std::vector<double> scores = pair_scores(model, {data.samples(), index}, execution);
  const auto split = scores.begin() + length(drawn.same);
  return {std::vector<double>(scores.begin(), split), std::vector<double>(split, scores.end())};
}

}  // namespace

Model with_first_threshold(Model model, const Dataset& data, const Execution& execution) {
  const Dataset sample = stand_in(data);
  const PairSet& pairs = training_pairs(sample);
  const bool few = pairs.size() <= kFewPairs && length(pairs.rows()) <= kFewSamples;
  const Roc roc = few ? evaluate(model, sample, execution) : roc_of_draws(model, sample, execution);
  model.threshold = roc.least_error(0.5).threshold;
  model.training = training_statistics(data);
  return model;
}

Model metric_model(const RowVec& mean, const Mat& factor, const Dataset& data,
                   const Execution& execution) {
  const Term term{{Centre{to_vector(mean)}, Projection{to_matrix(factor)}}, Distance{}};
  return with_first_threshold(Model(mean.size(), {term}), data, execution);
}

}  // namespace pvcore
