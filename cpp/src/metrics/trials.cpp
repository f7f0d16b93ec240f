// Calibration from a list of scored pairs.
#include "base/checks.hpp"
#include "base/top_k.hpp"
#include "metrics/rate_curve.hpp"
#include "metrics/sort_scores.hpp"

namespace pvcore {
namespace {

constexpr Index kMaxPeople = Index{1} << 26;  // so that a number for two of them fits a double

Impostors impostors_among(const Trials& trials) {
  Impostors impostors;
  TopK highest(kMaxHighest);
  std::vector<double> couples;
  for (Index k = 0; k < trials.scores.size(); ++k) {
    if (trials.same[k]) continue;
    const auto [low, high] = std::minmax(trials.people[k].first, trials.people[k].second);
    require(low >= 0 && high < kMaxPeople, "people are numbered from 0 to ", kMaxPeople - 1,
            ", but pair ", k, " has ", low, " and ", high);
    if (high >= length(impostors.pairs_by_person)) impostors.pairs_by_person.resize(high + 1);
    ++impostors.pairs_by_person[low];
    ++impostors.pairs_by_person[high];
    couples.push_back(static_cast<double>(low * kMaxPeople + high));
    highest.offer(trials.scores[k], k);
  }
  impostors.n_pairs = length(couples);
  sort_scores(couples);
  impostors.n_pairs_of_people = std::unique(couples.begin(), couples.end()) - couples.begin();
  for (const auto [score, k] : highest.sorted()) {
    impostors.highest.push_back({score, trials.people[k]});
  }
  return impostors;
}

}  // namespace

Decision calibrate_trials(const Trials& trials, const Target& target) {
  check_target(target);
  const Index n = trials.scores.size();
  require(trials.same.size() == n && trials.people.size() == n, "there are ", n, " scores, ",
          trials.same.size(), " labels and ", trials.people.size(), " pairs of people");
  std::vector<double> genuine, impostor;
  for (Index k = 0; k < n; ++k) (trials.same[k] ? genuine : impostor).push_back(trials.scores[k]);
  const Roc roc(std::move(genuine), std::move(impostor));
  return decide(roc, impostors_among(trials), target);
}

}  // namespace pvcore
