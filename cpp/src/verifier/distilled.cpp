// A learner and the students as candidates, and a grid of their sums.
#include "base/checks.hpp"
#include "choice/held_out.hpp"
#include "choice/new_people.hpp"
#include "choice/validation.hpp"
#include "learners/metric.hpp"
#include "pvcore/recipes.hpp"
#include "verifier/actions.hpp"
#include "verifier/origins.hpp"
#include "verifier/screening.hpp"

namespace pvcore {
namespace {

// Real sets did best between 0.03 and 0.5.
const std::vector<double> kStudentRidges{0.01, 0.03, 0.1, 0.3, 1};
const std::vector<double> kStudentWeights{0, 0.15, 0.3, 0.5, 0.7, 0.85, 1};
// A network as teacher deserves more and attributes less, but both do well at this.
constexpr double kStudentTrust = 0.5;

// The learner is candidate 0.
Sum blend(double weight, Index student) {
  Sum sum;
  if (weight < 1) sum.push_back({0, 1 - weight});
  if (weight > 0) sum.push_back({1 + student, weight});
  return sum;
}

}  // namespace

DistilledResult fit_distilled(const Dataset& data, Samples privileged, const OwnLearner& learner,
                              const DistilledOptions& options, const Execution& execution) {
  using namespace actions;
  const auto weights = options.weight ? std::vector{*options.weight} : kStudentWeights;
  const auto ridges = options.ridge ? std::vector{*options.ridge} : kStudentRidges;
  require(weights[0] >= 0 && weights[0] <= 1, "weight must be from 0 to 1, not ", weights[0]);
  require_positive(ridges[0], "ridge");
  check_privileged(privileged, data);
  const Crowd crowd = crowd_of(data);
  const Index width = data.samples().cols();
  const OriginPtr whole = as_they_are({"", {0, width}}, width);
  std::vector<CandidateModel> candidates{{whole, {}, own(learner) + standardise(), Anchors{}}};
  const Actions regression = regress();
  for (const double ridge : ridges) {
    candidates.push_back({whole, regression + student(kStudentTrust, 0, ridge),
                          cosine_or_distance() + standardise(), Anchors{}});
  }
  Fitter fitter(crowd, candidates, {privileged, options.seed, {}, execution});

  double weight = weights[0];
  Index best = 0;
  std::optional<double> threshold;
  if (weights.back() > 0 && weights.size() * ridges.size() > 1) {
    const std::vector<Fold> folds = crowd.required_folds(
        options.n_splits, options.seed, "lower n_splits, or give weight and ridge as numbers");
    std::vector<Index> entrants = first_numbers(length(candidates));
    if (weight == 1) entrants.erase(entrants.begin());
    ScoresByCandidate scores;
    fitter.score(entrants, folds, "Comparing", scores);
    for (const Index c : entrants) require(scores[c].refusal.empty(), scores[c].refusal);
    const HeldOut held_out(crowd, folds, scores, entrants, {});
    const Vec first = held_out.qualities(blend(weight, best));
    Vec gains = Vec::Zero(first.size());
    for (const double share : weights) {
      for (Index r = 0; r < length(ridges); ++r) {
        const Vec own_gains = held_out.qualities(blend(share, r)) - first;
        if (own_gains.mean() > gains.mean()) gains = own_gains, weight = share, best = r;
      }
    }
    if (!options.weight && assured_gain(gains) <= 0) weight = 0;
    ScoredTrials trials;
    trials.add(crowd, folds, summed(blend(weight, best), scores));
    threshold = trials.least_error();
  }
  if (weight == 0) return {learner.fit(data, {}), 0, ridges[best]};
  Model model = with_first_threshold(fitter.refit(blend(weight, best)), crowd.data, execution);
  model.threshold = threshold.value_or(model.threshold);
  return {std::move(model), weight, ridges[best]};
}

}  // namespace pvcore
