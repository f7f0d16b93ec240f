#include "gallery/pooling_shift.hpp"

#include <cmath>
#include <utility>

#include "base/top_k.hpp"
#include "gallery/pooled_score.hpp"

namespace pvcore {
namespace {

// A person with very many samples meets fewer strangers, so that their scores stay within this.
constexpr Index kMaxScoresEach = 1 << 13;
constexpr Index kBlendStrangers = 32;  // For one person's blend, more changed no rate.
// Each rung compares the means of the highest scores, single and pooled. The first takes this share
// of them, and each next one a third, as long as it has a few pairs of people and scores enough.
constexpr double kFirstShare = 0.2, kShareStep = 3, kTailPairsOfPeople = 3, kMinTailScores = 20;
constexpr double kMeanOverQuantile = 2.5;  // The mean of the top 2.5% lies near the top 1%'s bound.
// An error in the shift costs more strangers one way than it saves the other. So it is raised by
// this share of itself over the number of people, and under a confidence by the second share too.
constexpr double kFewPeopleMargin = 0.5, kConfidenceMargin = 0.25;
// Samples that vary this many times more or less than most people's, such as the frames of a film.
constexpr double kAtypicalSpread = 1.6;
constexpr int kShiftSteps = 3, kInverseSteps = 40;

using Ids = std::vector<Index>;
using Scores = std::vector<double>;

/// Strangers' scores against one person.
struct Meeting {
  Blend blend;
  Scores single;  ///< Against a few of the samples.
  Scores pooled;
};

std::optional<Meeting> meet(const Roster& roster, const Roster::Person& person,
                            const Strangers& strangers, Index most) {
  const Ids ids = roster.pooled_ids(person);
  const Index m = length(ids);
  if (m < 2) return {};
  const PairForm samples = roster.samples().entries(ids);
  const PairForm pooled = roster.pools() ? roster.entries(person) : PairForm{};
  most = std::min(most, std::max(kBlendStrangers, kMaxScoresEach / m));
  const Encoder& encoder = roster.samples().encoder();
  Meeting met{{person.second[0], m}, {}, {}};
  Scores means, selves;
  Vec scores(m);
  double variance = 0;
  for (Index k = 0; k < length(strangers.owners) && length(means) < most; ++k) {
    if (strangers.owners[k] == person.second[0]) continue;
    const Query query = query_at(strangers.samples, k);
    for (Index i = 0; i < m; ++i) scores[i] = encoder.score(query, entry_at(samples, i));
    // Equally many of each person's, so that people count alike in both kinds of score.
    for (Index i = 0; i < kMaxSamplesEach; ++i) met.single.push_back(scores[(k + i) % m]);
    means.push_back(scores.mean());
    selves.push_back(query.self);
    variance += (scores.array() - means.back()).square().mean();
    met.pooled.push_back(roster.pools() ? pooled_score(encoder, query, pooled) : scores.maxCoeff());
  }
  if (means.empty()) return {};

  Blend& blend = met.blend;
  const RowVec own = view(met.pooled);
  // Averaging takes a part of the variance away, and the shift is in proportion to that part.
  const double lost = variance / static_cast<double>(means.size()) * (1 - 1.0 / m);
  blend.spread = roster.pooling() == Pooling::kMax ? (own - view(means)).mean() : std::sqrt(lost);
  if (roster.pooling() != Pooling::kTemplate) return met;
  const auto deviation = [&](const RowVec& values) {
    const RowVec joint = values - view(selves);  // No template changes the stranger's own term.
    return (joint.array() - joint.mean()).matrix().norm();
  };
  const double scale = deviation(own) / deviation(view(means));
  if (scale > 0 && std::isfinite(scale)) blend.scale = scale;
  blend.offset = own.mean() - blend.scale * view(means).mean();
  return met;
}

/// Keeps only so many of the highest scores, the lowest of them last, and returns their mean.
double keep_highest(Scores& scores, Index count) {
  count = std::clamp<Index>(count, 1, length(scores));
  std::nth_element(scores.begin(), scores.begin() + count - 1, scores.end(), std::greater());
  scores.resize(count);
  return view(scores).mean();
}

/// The shift at which the highest pooled scores have the mean `wanted`.
double shift_to(double wanted, double share, const std::vector<Meeting>& meetings, double shift) {
  double spread = 0;
  for (const Meeting& met : meetings) spread += met.blend.spread / length(meetings);
  for (int step = 0; step < kShiftSteps && spread > 0; ++step) {
    Scores moved;
    for (const Meeting& met : meetings) {
      const Blend& blend = met.blend;
      for (const double score : met.pooled) {
        moved.push_back((score - blend.offset) / blend.scale - shift * blend.spread);
      }
    }
    shift += (keep_highest(moved, std::llround(share * length(moved))) - wanted) / spread;
  }
  return shift;
}

/// Averaging m samples takes away this share of what varies among them.
double averaged_away(const Blend& blend) { return 1 - 1 / static_cast<double>(blend.n_samples); }

Blend typical_blend(const std::vector<Meeting>& meetings) {
  Blend sum{0, 0, 0, 0, 0};
  double total = 0;
  for (const Meeting& met : meetings) {
    total += averaged_away(met.blend);
    sum.spread += met.blend.spread;
    sum.scale += met.blend.scale - 1;
    sum.offset += met.blend.offset;
  }
  return {0, 0, sum.spread / total, 1 + sum.scale / total, sum.offset / total};
}

Rung rung_at(const std::vector<Rung>& ladder, double level) {
  const auto above = std::partition_point(ladder.begin(), ladder.end(),
                                          [&](const Rung& rung) { return rung.level < level; });
  if (above == ladder.begin()) return ladder.front();
  if (above == ladder.end()) return ladder.back();
  const Rung &low = above[-1], &high = above[0];
  const double part = (level - low.level) / (high.level - low.level);
  return {level, low.shift + part * (high.shift - low.shift),
          low.decay + part * (high.decay - low.decay)};
}

}  // namespace

std::vector<Ids> some_people(const Roster& roster, Index count,
                             const std::function<bool(const Roster::Person&)>& is_wanted) {
  TopK chosen(count);
  for (const Roster::Person& person : roster.people()) {
    if (is_wanted(person)) chosen.offer(Roster::lot(person.second[0]), person.second[0]);
  }
  std::vector<Ids> people;
  for (const Ranked& person : chosen.sorted()) people.push_back(roster.owner(person.key).second);
  return people;
}

std::vector<Ids> pooled_people(const Roster& roster, Standing least) {
  return some_people(roster, kMaxPooledPeople, [&](const Roster::Person& person) {
    return person.second.size() > 1 && roster.standing(person) >= least;
  });
}

double pooled_share(Index n_pooled, Index n_people) {
  return static_cast<double>(n_pooled) / static_cast<double>(std::max<Index>(n_people, 1));
}

Blend PoolingShift::evened(const Blend& own) const {
  if (!typical) return own;
  const double part = averaged_away(own), spread = part * typical->spread;
  if (own.spread > kAtypicalSpread * spread || spread > kAtypicalSpread * own.spread) return own;
  return {own.first_id, own.n_samples, spread, 1 + part * (typical->scale - 1),
          part * typical->offset};
}

double PoolingShift::of(const Blend& person, double single) const {
  return person.scale * (single + rung_at(ladder, single).shift * person.spread) + person.offset;
}

// A person whose own threshold is higher by h has exp(h / decay) times the rate.
double PoolingShift::common(double single, double share_pooled) const {
  if (people.empty() || !std::isfinite(single)) return single;
  Vec thresholds(length(people));
  for (Index p = 0; p < length(people); ++p) thresholds[p] = of(people[p], single);
  const double highest = std::max(thresholds.maxCoeff(), share_pooled < 1 ? single : -kInfinity);
  const double decay = rung_at(ladder, single).decay;
  if (!(decay > 0)) return highest;
  double rate = share_pooled * ((thresholds.array() - highest) / decay).exp().mean();
  if (share_pooled < 1) rate += (1 - share_pooled) * std::exp((single - highest) / decay);
  return highest + decay * std::log(rate);
}

double PoolingShift::single_for(double wanted) const {
  double steepest = 1, single = wanted;
  for (const Blend& person : people) steepest = std::max(steepest, person.scale);
  for (int step = 0; step < kInverseSteps && std::isfinite(single); ++step) {
    const double next = single + (wanted - common(single, pooled_share)) / steepest;
    if (std::exchange(single, next) == next) break;
  }
  return single;
}

PoolingShift measure_shift(const Roster& roster, const Strangers& strangers, bool cautiously,
                           Standing least) {
  PoolingShift found;
  found.pooled_share = pooled_share(roster.n_pooled(), length(roster.people()));
  std::vector<Meeting> meetings;
  Scores single;
  for (const Ids& ids : pooled_people(roster, least)) {
    std::optional<Meeting> met = meet(roster, roster.owner(ids[0]), strangers, kMaxStrangers);
    if (!met) continue;
    single.insert(single.end(), met->single.begin(), met->single.end());
    meetings.push_back({met->blend, {}, std::move(met->pooled)});
  }
  if (meetings.empty()) return found;
  if (roster.pooling() == Pooling::kTemplate) found.typical = typical_blend(meetings);
  for (Meeting& met : meetings) found.people.push_back(met.blend = found.evened(met.blend));

  const auto n_single = static_cast<double>(single.size());
  const auto n_strange = static_cast<double>(strangers.n_people);
  const double pairs_of_people = length(meetings) * std::max(n_strange - 1, 1.0) / 2;
  const double least_share =
      std::max(kTailPairsOfPeople / pairs_of_people, kMinTailScores * kMaxSamplesEach / n_single);
  const double margin = kFewPeopleMargin / n_strange + (cautiously ? kConfidenceMargin : 0);
  double shift = 0;
  for (double share = kFirstShare;; share = std::max(share / kShareStep, least_share)) {
    const double mean = keep_highest(single, std::llround(share * n_single));
    const double decay = mean - single.back();
    Scores top = single;
    keep_highest(top, std::llround(share / kMeanOverQuantile * n_single));
    shift = shift_to(mean, share, meetings, shift);
    const double raised = shift + margin * std::abs(shift);
    if (found.ladder.empty() || top.back() > found.ladder.back().level) {
      found.ladder.push_back({top.back(), cautiously ? std::max(raised, 0.0) : raised, decay});
    }
    if (share <= least_share) return found;
  }
}

std::optional<Blend> blend_of(const Roster& roster, const Roster::Person& person,
                              const Strangers& strangers) {
  const std::optional<Meeting> met = meet(roster, person, strangers, kBlendStrangers);
  return met ? std::optional(met->blend) : std::nullopt;
}

}  // namespace pvcore
