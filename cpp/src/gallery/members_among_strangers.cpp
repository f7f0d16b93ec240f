// Setting a look-alike aside would make the threshold lenient. So it takes more scores at the
// members' level than even an exponential tail explains. Once there are, every score goes that a
// normal tail does not explain. Both tails are fitted to the bulk, which members hardly move.
#include "gallery/members_among_strangers.hpp"

#include <cmath>

#include "base/lists.hpp"
#include "gallery/pooled_score.hpp"
#include "metrics/quantiles.hpp"

namespace pvcore {
namespace {

constexpr Index kMinStrangers = 20, kMaxScoredPeople = 1024, kMaxScoredSamples = 6;
constexpr double kBulkTop = 0.15;     // The tails start at this share of the highest scores.
constexpr double kMeanExcess = 0.52;  // Of a normal tail from there, in deviations.
// With weaker features, members do not stand out from look-alikes, and all stay.
constexpr double kMinDeviationsApart = 3.5;
// With one sample a person, their level is taken to be this part of the way from the strangers'
// median to a sample's score against itself.
constexpr double kLevelOfMembers = 0.6;
constexpr double kLowestMember = 0.65;  // The part of the way to that level at which any may lie.
// There must be so many times the rows that a tail explains: to show members, and to be one.
constexpr double kExcessToShow = 3, kExcessToGo = 8, kChance = 0.01;
constexpr double kMembersPerShown = 2.5;  // Half of them lie below their level.

/// A bound on the probability of `count` or more where `expected` are (Chernoff's, for Poisson).
double chance_of(double count, double expected) {
  return std::exp(count - expected + count * std::log(expected / count));
}

double level_of_members(const Roster& roster, double self_score, double median) {
  std::vector<double> own = scores_within_people(roster);
  if (own.empty()) return median + kLevelOfMembers * (self_score - median);
  return median_of(own.begin(), own.end());
}

}  // namespace

std::vector<double> scores_within_people(const Roster& roster) {
  std::map<Index, const Roster::Person*> earliest;
  for (const Roster::Person& person : roster.people()) {
    if (person.second.size() > 1 && roster.is_vouched(person)) earliest[person.second[0]] = &person;
    if (length(earliest) > kMaxScoredPeople) earliest.erase(std::prev(earliest.end()));
  }
  const Encoder& encoder = roster.samples().encoder();
  std::vector<double> scores;
  for (const auto& [first_id, person] : earliest) {
    const std::vector<Index> ids = roster.pooled_ids(*person);
    const Index count = std::min(length(ids), kMaxScoredSamples);
    const PairForm samples = as_queries(encoder, roster.samples().entries({ids.data(), count}));
    for (Index i = 0; i < count; ++i) {
      for (Index j = 0; j < i; ++j) {
        scores.push_back(encoder.score(query_at(samples, i), entry_at(samples, j)));
      }
    }
  }
  return scores;
}

std::vector<Index> members_among(const std::vector<double>& best_scores, const Roster& roster,
                                 double self_score) {
  if (length(best_scores) < kMinStrangers) return {};
  std::vector<Index> order = first_numbers(length(best_scores));
  std::stable_sort(order.begin(), order.end(),
                   [&](Index a, Index b) { return best_scores[a] > best_scores[b]; });
  const auto score = [&](Index rank) { return best_scores[order[rank]]; };
  const auto n = static_cast<double>(order.size());
  const auto n_top = static_cast<Index>(kBulkTop * n);
  const double median = score(length(order) / 2), start = score(n_top);
  const double deviation = (start - median) / normal_deviate(kBulkTop);
  if (!(deviation > 0)) return {};
  const double level = std::max(level_of_members(roster, self_score, median),
                                median + kMinDeviationsApart * deviation);

  bool is_shown = false;
  Index n_at_level = 0, n_members = 0;
  for (Index rank = 0; rank < n_top; ++rank) {
    const double count = static_cast<double>(rank + 1), height = score(rank) - median;
    if (score(rank) > level) {
      ++n_at_level;
      const double expected =
          kBulkTop * n * std::exp((start - score(rank)) / (kMeanExcess * deviation));
      is_shown |= count > kExcessToShow * expected && chance_of(count, expected) < kChance;
    }
    if (height > kLowestMember * (level - median) && count <= kMembersPerShown * n_at_level + 1 &&
        count > kExcessToGo * n * normal_tail(height / deviation)) {
      n_members = rank + 1;
    }
  }
  order.resize(is_shown ? n_members : 0);
  std::sort(order.begin(), order.end());
  return order;
}

}  // namespace pvcore
