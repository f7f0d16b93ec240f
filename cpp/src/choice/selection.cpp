#include "choice/selection.hpp"

#include <set>

#include "base/checks.hpp"
#include "choice/validation.hpp"
#include "metrics/quantiles.hpp"

namespace pvcore {
namespace {

constexpr Index kRacePeople = 40;  // Enough to tell clear losers from chance.
// Of the one-sided t-test, over people, that the choice gains on the baseline.
constexpr double kConfidence = 0.95;
// What tells fewer people apart may not tell others apart, and their test would say little.
constexpr Index kLeastOwners = 8;
// In standard errors. A student of useless features is still a sound model, so less proof is asked
// than for leaving the baseline.
constexpr double kLeastPrivilegedGain = 0.5;

std::vector<Index> eligible(std::vector<Index> among, const Rules& rules) {
  if (!rules.may_keep_baseline) {
    among.erase(std::remove(among.begin(), among.end(), rules.baseline), among.end());
  }
  return among;
}

std::shared_ptr<const HeldOut> run_entrants(Fitter& fitter, const std::vector<Index>& entrants,
                                            Span<const Fold> folds, Index n_done,
                                            const Rules& rules, ScoresByCandidate& scores) {
  fitter.score(entrants, {folds.data() + n_done, folds.size() - n_done}, "Comparing", scores);
  std::vector<Index> fitted;
  for (const Index c : entrants) {
    if (scores[c].refusal.empty()) fitted.push_back(c);
  }
  require(!eligible(fitted, rules).empty(), scores[entrants.back()].refusal);
  return std::make_shared<HeldOut>(fitter.crowd, folds, scores, fitted, rules.far);
}

bool are_too_few(const HeldOut& held_out) {
  const std::vector<Index>& folds = held_out.fold_of_owner;
  return length(folds) < kLeastOwners || folds.front() == folds.back();
}

}  // namespace

Race race(Fitter& fitter, const std::vector<Fold>& folds, const Rules& rules) {
  Race result;
  const Span<const Fold> first = fitter.crowd.leading(folds, kRacePeople);
  result.finished = result.leading = run_entrants(fitter, first_numbers(length(fitter.candidates)),
                                                  first, 0, rules, result.scores);
  if (first.size() == length(folds)) return result;

  // The best alone goes on, and the members of the best sum that has one to spare. So do the best
  // with privileged features and without, so that the two can be compared.
  const std::vector<Index> fitted = eligible(result.leading->entrants, rules);
  Sums sums(*result.leading, fitter);
  std::set<Index> kept{rules.baseline};
  for (const auto& among : {fitted, those_with(Action::kInformed, true, fitted, fitter.candidates),
                            those_with(Action::kInformed, false, fitted, fitter.candidates)}) {
    if (among.empty()) continue;
    for (const Index size : {Index{1}, rules.max_members + 1}) {
      for (const Index c : members_of(sums.best(among, size))) kept.insert(c);
    }
  }
  result.finished =
      run_entrants(fitter, {kept.begin(), kept.end()}, folds, first.size(), rules, result.scores);
  return result;
}

Selection select_sum(const HeldOut& finished, const Fitter& fitter, const Rules& rules) {
  Sums sums(finished, fitter);
  const Sum baseline{{rules.baseline, 1}};
  const auto choose = [&](const std::vector<Index>& among) -> Selection {
    if (rules.may_keep_baseline) {
      if (are_too_few(finished)) {
        return {baseline, "too few people to prefer anything to the raw cosine"};
      }
      const Vec gains =
          sums.nested_qualities(among, rules.max_members) - finished.qualities(baseline);
      const double bar = student_quantile(kConfidence, static_cast<double>(gains.size() - 1));
      if (assured_gain(gains, bar) <= 0) return {baseline, "nothing clearly beat the raw cosine"};
    }
    return {sums.best(among, rules.max_members), "the best on held-out people"};
  };
  const std::vector<Index> all = eligible(finished.entrants, rules);
  const auto uninformed = those_with(Action::kInformed, false, all, fitter.candidates);
  const Selection with = choose(all);
  if (uninformed.empty() || uninformed == all || are_too_few(finished)) return with;
  const Selection without = choose(uninformed);
  const Vec gains = sums.nested_qualities(all, rules.max_members) -
                    sums.nested_qualities(uninformed, rules.max_members);
  Selection result = assured_gain(gains, kLeastPrivilegedGain) > 0 ? with : without;
  result.privileged = {with.weights, without.weights, gains};
  return result;
}

}  // namespace pvcore
