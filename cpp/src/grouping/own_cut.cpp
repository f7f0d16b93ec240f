// A group stands out if its members, at a mean distance a from each other, are much closer than the
// distance b at which it would join another. The cut gives the best mean silhouette 1 - a / b, with
// a lone sample counted at what chance gives a group of strangers.
//
// The joins just above the cut are between strangers, so they show that chance: s is their mean
// ln(b / a). A group's evidence is its own ln(b / a) / s. Strangers have a best cut too, so it is
// used only if the groups have more evidence than theirs would.
//
// The constants were chosen on the training people of sets of faces, voices and pedestrians, and
// on generated collections of many shapes.
#include "grouping/own_cut.hpp"

#include <cmath>
#include <unordered_map>

#include "base/checks.hpp"
#include "base/top_k.hpp"
#include "grouping/dendrogram.hpp"
#include "linalg/dense.hpp"

namespace pvcore {
namespace {

// A few groups show no s, so it starts as if so many joins had shown this one. Two groups then need
// silhouettes above 0.45, which men against women, or adults against children, do not reach.
constexpr double kUsualChance = 0.17, kUsualChanceJoins = 5;
constexpr double kMostChance = 1;  // of one join: a wider gap is one of copies
// Chance makes wider gaps among few features. With d of them, s counts as at least the first over
// sqrt(d), and each join needs the second over d of evidence.
constexpr double kLeastChance = 1, kNeededPerJoin = 1;
// For the same reason a lone sample counts as at least the first over sqrt(d), or the second.
constexpr double kLoneByWidth = 1.7, kMostLoneByWidth = 0.6;
// A lone sample counts as this many times s. Once groups stand out, the fewer samples are alone the
// less likely the next one is to be, so it counts no more than the least plus a multiple of their
// share.
constexpr double kLonePerChance = 1.5, kLeastLone = 0.07, kLonePerShare = 0.65;
constexpr int kRounds = 3;  // The cut and s depend on each other, and settle within these.
// Each join counts its group's evidence between these bounds. Strangers rarely pass the first, and
// the second keeps one pair of copies from vouching for a whole collection.
constexpr double kChanceEvidence = 3.5, kMostEvidence = 10;
// The most that a lone sample counts, at a strict attempt and at a mild one. With weak features the
// true joins pass for chance at the first.
constexpr double kStrictLone = 0.3, kMildLone = 0.25;
// A milder cut leaves at least one group in so many. Far beyond lies the best cut of another kind,
// into men, women and children.
constexpr Index kMostMerging = 4;
// The evidence that each attempt needs, and more for each sample. Strangers do better at the mild.
constexpr double kStrictNeeded = 6, kMildNeeded = 12, kNeededPerSample = 0.004;
// Up to so many strangers now and then fall into clumps. There the first joins need this much each,
// times the joins for each sample.
constexpr double kFewSamples = 200, kNeededPerEarlyJoin = 0.5, kEarlyJoins = 40;
// Of the widest distance. Below it, single precision cannot tell a sample from its copy.
constexpr double kCopyDistance = 1e-5;
// Of the usual distance: the most by which the loose ones of a burst differ.
constexpr double kLooseDuplicate = 1.5 * kNearDuplicate;
constexpr Index kSamplesPerDuplicate = 3;  // At most one in so many is taken for such a one.
// Of the score. Samples that all differ by less tell nobody apart, as from a failed extractor.
constexpr double kRounding = 1e-14;

// The rows that are looked at. The distances of the most take 134 MB.
constexpr Index kLeastLookedAt = 2048, kMostLookedAt = 8192;
constexpr Index kRunRows = 32;
constexpr Index kMostOfAGroup =
    64;  // so that one much photographed person does not fill the sample
// Among f times as many, the nearest strangers are nearer by f to the power of this times s.
constexpr double kCrowding = 0.2;

/// The groups after the first `n_joins` joins.
struct Level {
  Index n_joins = 0;
  double chance = kUsualChance;
  double share_alone = 0;
  double within = 0;    ///< The mean a over the samples in groups.
  double evidence = 0;  ///< Less what so many samples and joins need.

  double lone_by_share() const { return kLeastLone + kLonePerShare * share_alone; }
};

class Tree {
 public:
  /// What the first `n_fixed` joins make counts as a single sample.
  Tree(const Dendrogram& dendrogram, Index n_features, double least_distance, Index n_fixed)
      : joins_(dendrogram.joins),
        n_(length(joins_) + 1),
        n_fixed_(n_fixed),
        width_(static_cast<double>(n_features)),
        nodes_(2 * n_ - 1) {
    for (Index k = 0; k < n_ - 1; ++k) {
      Node &x = nodes_[joins_[k].first], &y = nodes_[joins_[k].second], &both = nodes_[n_ + k];
      x.end = y.end = k;
      x.outside = y.outside = std::max(joins_[k].distance, least_distance);
      if (k < n_fixed) continue;
      both.size = x.size + y.size;
      both.within = (x.pairs() * x.within + y.pairs() * y.within + x.size * y.size * x.outside) /
                    both.pairs();
    }
  }

  /// The level whose groups stand out, if any, within `most_joins`.
  std::optional<Level> best(Index most_joins) const {
    const Level strict = settled(kStrictLone, most_joins);
    const Level mild = settled(kMildLone, std::min(reach_of(strict), most_joins));
    const bool is_clear = strict.evidence > kStrictNeeded;
    if (!is_clear && mild.evidence <= kMildNeeded) return {};
    Level level = is_clear && mild.lone_by_share() > kMildLone ? strict : mild;
    for (int round = 0; round < kRounds; ++round) {
      const Index n_joins =
          best_silhouette(level.lone_by_share(), std::min(reach_of(level), most_joins));
      if (n_joins > level.n_joins) level = level_at(n_joins);
    }
    return level;
  }

  /// The most joins of a milder cut.
  Index reach_of(const Level& level) const {
    return n_ - std::max<Index>((n_ - level.n_joins) / kMostMerging, 2);
  }

  /// The distance within which half of the pairs have joined.
  double usual_distance() const {
    double pairs = 0;
    for (const auto& join : joins_) {
      pairs += nodes_[join.first].size * nodes_[join.second].size;
      if (2 * pairs >= nodes_.back().pairs()) return join.distance;
    }
    return 0;
  }

 private:
  struct Node {
    double size = 1, within = 0, outside = 0;       // the last two are a and b
    Index end = std::numeric_limits<Index>::max();  // the join that takes it in

    double pairs() const { return size * (size - 1) / 2; }
  };

  /// The number of joins, up to `most_joins`.
  Index best_silhouette(double lone, Index most_joins) const {
    lone = std::max(lone, std::min(kLoneByWidth / std::sqrt(width_), kMostLoneByWidth));
    const auto worth = [&](Index node) {
      const Node& group = nodes_[node];
      return group.size > 1 ? group.size * (1 - group.within / group.outside - lone) : 0;
    };
    Index best = n_fixed_;
    double total = 0, most = 0;
    for (Index k = n_fixed_; k < most_joins; ++k) {
      total += worth(n_ + k) - worth(joins_[k].first) - worth(joins_[k].second);
      if (total > most) most = total, best = k + 1;
    }
    return best;
  }

  Level settled(double most_lone, Index most_joins) const {
    Level level = level_at(best_silhouette(most_lone, most_joins));
    for (int round = 1; round < kRounds; ++round) {
      level =
          level_at(best_silhouette(std::min(kLonePerChance * level.chance, most_lone), most_joins));
    }
    return level;
  }

  double chance_above(Index n_joins) const {
    double sum = kUsualChance * kUsualChanceJoins, count = kUsualChanceJoins;
    for (Index k = n_joins; k < n_ - 2; ++k) {
      if (std::max(joins_[k].first, joins_[k].second) >= n_ + n_joins) continue;
      const double gap = nodes_[n_ + k].outside / nodes_[joins_[k].first].outside;
      sum += std::min(std::log(gap), kMostChance);
      ++count;
    }
    return sum / count;
  }

  Level level_at(Index n_joins) const {
    Level level{n_joins, chance_above(n_joins)};
    const double chance = std::max(level.chance, kLeastChance / std::sqrt(width_));
    double grouped = 0;
    for (Index k = n_fixed_; k < n_joins; ++k) {
      const Node& group = nodes_[n_ + k];
      if (group.end < n_joins) continue;
      const double own = std::log(group.outside / group.within) / chance;
      level.evidence +=
          (group.size - 1) * (std::clamp(own, kChanceEvidence, kMostEvidence) - kChanceEvidence);
      grouped += group.size;
      level.within += group.size * group.within;
    }
    const auto samples = static_cast<double>(n_ - n_fixed_);
    level.share_alone = 1 - grouped / samples;
    level.within /= std::max(grouped, 1.0);
    const auto joins = static_cast<double>(n_joins - n_fixed_);
    level.evidence -= kNeededPerSample * samples + kNeededPerJoin / width_ * joins;
    if (samples <= kFewSamples) {
      level.evidence -= kNeededPerEarlyJoin * std::min(joins, kEarlyJoins) * joins / samples;
    }
    return level;
  }

  const std::vector<Dendrogram::Join>& joins_;
  Index n_, n_fixed_;
  double width_;
  std::vector<Node> nodes_;
};

/// The new rows first, and then whole earlier groups.
std::vector<Index> rows_to_look_at(Span<const Index> rows, Span<const Index> earlier) {
  std::vector<Index> fresh, old;
  for (const Index row : rows) (earlier.empty() || earlier[row] < 0 ? fresh : old).push_back(row);
  const auto affordable = static_cast<Index>(std::sqrt(length(fresh) * rows.size()));
  const Index count = std::clamp(affordable, kLeastLookedAt, kMostLookedAt);
  if (rows.size() <= count) return {rows.begin(), rows.end()};

  std::vector<Index> chosen = runs_among(fresh, count, 0);
  const auto key = [&](Index row) {
    return std::pair(uniform_hash(earlier[row], 0), uniform_hash(row, 1));
  };
  std::sort(old.begin(), old.end(), [&](Index a, Index b) { return key(a) < key(b); });
  std::unordered_map<Index, Index> taken;
  for (const Index row : old) {
    if (length(chosen) < count && ++taken[earlier[row]] <= kMostOfAGroup) chosen.push_back(row);
  }
  return chosen;
}

}  // namespace

std::vector<Index> runs_among(Span<const Index> rows, Index count, std::uint64_t seed) {
  TopK chosen(count);
  for (const Index row : rows) chosen.offer(uniform_hash(row / kRunRows, seed), row);
  std::vector<Index> out;
  for (const Ranked& item : chosen.sorted()) out.push_back(item.key);
  std::sort(out.begin(), out.end());
  return out;
}

double own_cut(const Model& model, Samples samples, Span<const Index> rows,
               Span<const Index> earlier, const Execution& execution) {
  const std::vector<Index> seen = rows_to_look_at(rows, earlier);
  const Dendrogram dendrogram = dendrogram_of(model, samples, seen, execution);
  const std::vector<Dendrogram::Join>& joins = dendrogram.joins;
  const double widest = joins.empty() ? 0 : joins.back().distance;
  if (widest <= kRounding * std::abs(dendrogram.self_score)) return kInfinity;
  const double of_copies = kCopyDistance * widest;

  const Tree tree(dendrogram, samples.cols(), of_copies, 0);
  const Index all_but_last = length(joins) - 1;  // A single group has no silhouette.
  std::optional<Level> level = tree.best(all_but_last);
  if (!level) return dendrogram.self_score - of_copies;
  // Bursts stand out more than people do, and pull the cut toward them. So people are looked for
  // again, with each burst as one sample. The groups are either all bursts, or hold some.
  const double usual = tree.usual_distance();
  const bool are_bursts = level->within < kNearDuplicate * usual;
  Index n_fixed = level->n_joins;
  while (!are_bursts && n_fixed > 0 && joins[n_fixed - 1].distance > kLooseDuplicate * usual)
    --n_fixed;
  // Where many samples are that close, they are the people of clean features.
  if (!are_bursts && n_fixed > length(seen) / kSamplesPerDuplicate) n_fixed = 0;
  const std::optional<Level> again = Tree(dendrogram, samples.cols(), of_copies, n_fixed)
                                         .best(are_bursts ? all_but_last : tree.reach_of(*level));
  if (again && again->n_joins > level->n_joins) level = again;
  const double distance = (joins[level->n_joins - 1].distance + joins[level->n_joins].distance) / 2;
  const double share_seen = static_cast<double>(seen.size()) / static_cast<double>(rows.size());
  return dendrogram.self_score - distance * std::pow(share_seen, kCrowding * level->chance);
}

}  // namespace pvcore
