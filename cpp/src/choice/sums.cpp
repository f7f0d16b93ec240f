#include "choice/sums.hpp"

#include <set>

#include "base/checks.hpp"
#include "base/parallel.hpp"

namespace pvcore {
namespace {

constexpr Index kSpareRounds = 2;  // Beyond one for each member.
// Qualities that differ by less than this are a tie, which goes to the simpler model: the earlier
// candidate, or the shorter sum. Rounding then does not decide between near equals.
constexpr double kNearTie = 1e-3;
// The share of further false rejects that even false accepts are worth.
constexpr double kPriceOfEvenness = 0.1;

Sum weights_of(const std::vector<Index>& picks) {
  Sum sum;
  for (const Index c : picks) {
    if (sum.empty() || sum.back().first != c) sum.push_back({c, 0});
    sum.back().second += 1 / static_cast<double>(picks.size());
  }
  std::stable_sort(sum.begin(), sum.end(), [](auto a, auto b) { return a.second > b.second; });
  return sum;
}

}  // namespace

double Sums::quality(const Picks& picks, Index without_fold) const {
  const Vec& each = qualities_.at(picks);
  double total = 0, count = 0;
  for (Index owner = 0; owner < each.size(); ++owner) {
    if (held_out_.fold_of_owner[owner] != without_fold) total += each[owner], ++count;
  }
  return total / count;
}

Sums::Picks Sums::forward(const std::vector<Index>& among, Index max_members, Index without_fold) {
  const auto extended = [&](const Picks& picks) {
    std::vector<Picks> sums;
    std::vector<std::map<Picks, Vec>::iterator> unknown;
    for (const Index c : among) {
      Picks longer = picks;
      longer.insert(std::upper_bound(longer.begin(), longer.end(), c), c);
      if (length(weights_of(longer)) > max_members) continue;
      if (const auto [entry, is_new] = qualities_.try_emplace(longer); is_new) {
        unknown.push_back(entry);
      }
      sums.push_back(std::move(longer));
    }
    parallel_for(length(unknown), fitter_.settings.execution, [&](Index k, int) {
      unknown[k]->second = held_out_.qualities(held_out_.factors(weights_of(unknown[k]->first)));
    });
    double highest = 0;
    for (const Picks& sum : sums) highest = std::max(highest, quality(sum, without_fold));
    return *std::find_if(sums.begin(), sums.end(), [&](const Picks& sum) {
      return !(quality(sum, without_fold) < highest - kNearTie);
    });
  };
  Picks picks = extended({}), best = picks;
  // A weaker member may pay only at a small weight, so one round without a gain is allowed.
  while (max_members > 1 &&
         length(picks) < std::min(max_members + kSpareRounds, length(best) + 2)) {
    picks = extended(picks);
    if (quality(picks, without_fold) > quality(best, without_fold) + kNearTie) best = picks;
  }
  return best;
}

// A member with one global threshold brings back the false accepts within groups of look-alikes.
// Quality hardly sees those, since such groups make few of the pairs. So a sum without such a
// member is taken if it comes close.
Sums::Picks Sums::best_picks(const std::vector<Index>& among, Index max_members,
                             Index without_fold) {
  const auto adaptive = [&](const std::vector<Index>& some) {
    return those_with(Action::kAdaptsLocally, true, some, fitter_.candidates);
  };
  const Picks picks = forward(among, max_members, without_fold);
  if (adaptive(picks).empty()) return picks;
  const Picks even = forward(adaptive(among), max_members, without_fold);
  const double allowed = (1 + kPriceOfEvenness) * (1 - quality(picks, without_fold));
  return 1 - quality(even, without_fold) <= allowed ? even : picks;
}

Sum Sums::best(const std::vector<Index>& among, Index max_members) {
  constexpr Index kNoFold = -1;
  return weights_of(best_picks(among, max_members, kNoFold));
}

Vec Sums::nested_qualities(const std::vector<Index>& among, Index max_members) {
  const std::vector<Index>& folds = held_out_.fold_of_owner;
  Vec result(folds.size());
  for (const Index fold : std::set<Index>(folds.begin(), folds.end())) {
    const Vec& each = qualities_.at(best_picks(among, max_members, fold));
    for (Index owner = 0; owner < each.size(); ++owner) {
      if (folds[owner] == fold) result[owner] = each[owner];
    }
  }
  return result;
}

std::vector<Index> those_with(Action::Trait trait, bool wanted, std::vector<Index> among,
                              const std::vector<CandidateModel>& candidates) {
  const auto differs = [&](Index c) { return candidates[c].has(trait) != wanted; };
  among.erase(std::remove_if(among.begin(), among.end(), differs), among.end());
  return among;
}

}  // namespace pvcore
