// Calibration and error rates from a list of scored pairs.
#include <utility>

#include "base/checks.hpp"
#include "base/top_k.hpp"
#include "metrics/rate_curve.hpp"
#include "metrics/sort_scores.hpp"
#include "metrics/tally.hpp"

namespace pvcore {
namespace {

constexpr Index kMaxPeople = Index{1} << 26;  // so that a stray number cannot exhaust the memory

/// partners[p] lists the people whom p meets, perhaps more than once.
Index count_meetings(const std::vector<std::vector<Index>>& partners) {
  Index count = 0;
  std::vector<Index> last_met_by(partners.size(), -1);
  for (Index person = 0; person < length(partners); ++person) {
    for (const Index other : partners[person])
      count += std::exchange(last_met_by[other], person) != person;
  }
  return count;
}

Impostors impostors_among(const Trials& trials, const Roc& roc) {
  Impostors impostors;
  impostors.self_score = trials.self_score;
  std::vector<std::vector<Index>> partners;
  for (Index k = 0; k < trials.scores.size(); ++k) {
    if (trials.same[k]) continue;
    const auto [low, high] = std::minmax(trials.people[k].first, trials.people[k].second);
    require(low >= 0 && high < kMaxPeople, "people are numbered from 0 to ", kMaxPeople - 1,
            ", but pair ", k, " has ", low, " and ", high);
    if (high >= length(partners)) {
      partners.resize(high + 1);
      impostors.pairs_by_person.resize(high + 1);
    }
    ++impostors.pairs_by_person[low];
    ++impostors.pairs_by_person[high];
    if (partners[low].empty() || partners[low].back() != high) partners[low].push_back(high);
  }
  const Index n = impostors.n_pairs = length(roc.impostor());
  impostors.n_pairs_of_people = count_meetings(partners);

  const Index n_kept = std::min(n, n_highest(n, impostors.n_pairs_of_people));
  TopK highest(n_kept);
  for (Index k = 0; k < trials.scores.size(); ++k) {
    if (trials.scores[k] >= roc.impostor()[n - n_kept] && !trials.same[k])
      highest.offer(trials.scores[k], k);
  }
  for (const auto [score, k] : highest.sorted()) {
    impostors.highest.push_back({score, trials.people[k]});
  }
  return impostors;
}

void check_sizes(const Trials& trials) {
  const Index n = trials.scores.size();
  require(trials.same.size() == n && trials.people.size() == n, "there are ", n, " scores, ",
          trials.same.size(), " labels and ", trials.people.size(), " pairs of people");
}

}  // namespace

ErrorRates error_rates(const Trials& trials, double threshold) {
  check_sizes(trials);
  Tallies tallies;
  for (Index k = 0; k < trials.scores.size(); ++k) {
    const bool same = trials.same[k], is_wrong = (trials.scores[k] > threshold) != same;
    for (const Index person : {trials.people[k].first, trials.people[k].second}) {
      Tally& own = tallies[person];
      ++own.pairs[same], own.errors[same] += is_wrong;
    }
  }
  return rates_among(tallies);
}

Decision calibrate_trials(const Trials& trials, const Target& target) {
  check_target(target);
  check_sizes(trials);
  auto [genuine, impostor] = split_scores(trials.scores, trials.same);
  const Roc roc(std::move(genuine), std::move(impostor));
  return decide(roc, impostors_among(trials, roc), target);
}

}  // namespace pvcore
