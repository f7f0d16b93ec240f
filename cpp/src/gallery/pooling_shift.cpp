#include "gallery/pooling_shift.hpp"

#include <cmath>
#include <numeric>

#include "base/checks.hpp"
#include "base/top_k.hpp"
#include "gallery/gallery_mutex.hpp"
#include "gallery/pooled_score.hpp"

namespace pvcore {
namespace {

// The shift is measured on so many people, and samples of each: 130,000 scores at most.
constexpr Index kMaxPeople = 128, kMaxSamples = 4;
// Two people make a single pair, which shows no tail.
constexpr Index kMinPeople = 3;
// The tails are compared over as many scores as ten pairs of people have, within these shares.
constexpr double kTailPairsOfPeople = 10, kMinTailShare = 0.005, kMaxTailShare = 0.2;
constexpr double kMaxSlope = 2;  // Real ones stay below 1.4, so more is noise.

using Ids = std::vector<Index>;

/// The sample ids of a random few people. Enrolling others seldom changes who they are.
std::vector<Ids> some_people(const Roster& roster) {
  TopK chosen(kMaxPeople);
  for (const auto& [label, ids] : roster.people()) chosen.offer(uniform_hash(ids[0], 0), ids[0]);
  std::vector<Ids> people;
  for (const Ranked& person : chosen.sorted()) people.push_back(roster.owner(person.key).second);
  return people;
}

/// Some samples of one person, ready to be either side of a pair, and what stands for them all.
class Member {
 public:
  Member(const Roster& roster, Ids ids) : pooled(roster.entries(roster.owner(ids[0]))) {
    const auto is_blank = [&](Index id) { return roster.details(id).blank; };
    ids.erase(std::remove_if(ids.begin(), ids.end(), is_blank), ids.end());
    const Encoder& encoder = roster.samples().encoder();
    const Index count = std::min(length(ids), kMaxSamples);
    for (Index k = 0; k < count; ++k) {
      samples.push_back(roster.samples().at_key(ids[k * length(ids) / count]));
    }
    left_.resize(count, encoder.width());
    for (Index k = 0; k < count && encoder.reads_left(); ++k) {
      encoder.fill_left(Eigen::Map<const Mat>(samples[k].z, 1, encoder.width()),
                        left_.middleRows(k, 1));
    }
  }
  Query query(Index k) const { return {samples[k].z, samples[k].self, left_.row(k).data()}; }

  std::vector<Entry> samples, pooled;

 private:
  Mat left_;
};

double mean_of_highest(std::vector<double>& scores, double share) {
  const Index count = std::max<Index>(1, std::llround(share * static_cast<double>(scores.size())));
  std::nth_element(scores.begin(), scores.begin() + count - 1, scores.end(), std::greater());
  return std::accumulate(scores.begin(), scores.begin() + count, 0.0) / static_cast<double>(count);
}

PoolingShift from_strangers(const Encoder& encoder, const std::vector<Member>& people) {
  std::vector<double> single, pooled;
  for (const Member& stranger : people) {
    for (const Member& person : people) {
      for (Index k = 0; k < length(stranger.samples) && &person != &stranger; ++k) {
        const Entry sample = person.samples[single.size() % person.samples.size()];
        single.push_back(encoder.score(stranger.query(k), sample));
        pooled.push_back(pooled_score(encoder, stranger.query(k), person.pooled));
      }
    }
  }
  const auto n = static_cast<double>(people.size());
  const double share =
      std::clamp(kTailPairsOfPeople / (n * (n - 1) / 2), kMinTailShare, kMaxTailShare);
  PoolingShift shift{mean_of_highest(single, share), mean_of_highest(pooled, share)};
  const double rise = shift.single - mean_of_highest(single, 0.5);
  if (rise > 0)
    shift.slope = std::min((shift.pooled - mean_of_highest(pooled, 0.5)) / rise, kMaxSlope);
  return shift;
}

/// A stranger gains no more from pooling than the person's own samples do.
PoolingShift from_own_samples(const Encoder& encoder, const std::vector<Member>& people) {
  PoolingShift shift;
  for (const Member& person : people) {
    const Index n = length(person.samples);
    double gain = 0;
    for (Index k = 0; k < n; ++k) {
      const double pooled = pooled_score(encoder, person.query(k), person.pooled);
      for (const Entry& other : person.samples)
        gain += pooled - encoder.score(person.query(k), other);
    }
    shift.pooled = std::max(shift.pooled, gain / static_cast<double>(n * n));
  }
  return shift;
}

PoolingShift measure(const Roster& roster, const std::vector<Ids>& chosen) {
  std::vector<Member> people;
  for (const Ids& ids : chosen) {
    Member person(roster, ids);
    if (!person.pooled.empty()) people.push_back(std::move(person));
  }
  const Encoder& encoder = roster.samples().encoder();
  return length(people) < kMinPeople ? from_own_samples(encoder, people)
                                     : from_strangers(encoder, people);
}

}  // namespace

struct PoolingShiftCache::Measured {
  std::pair<Index, Index> state;
  std::vector<Ids> people;
  PoolingShift shift;
};

PoolingShift PoolingShiftCache::of(const Roster& roster, Index next_id) const {
  const Index size = roster.samples().size();
  if (roster.pooling() == Pooling::kMax || size == length(roster.people())) return {};
  auto lock = brief_lock();
  const std::shared_ptr<const Measured> last = last_;
  lock.unlock();
  Measured now{{next_id, size}, {}, {}};
  if (last && last->state == now.state) return last->shift;
  now.people = some_people(roster);
  now.shift = last && last->people == now.people ? last->shift : measure(roster, now.people);
  auto measured = std::make_shared<const Measured>(now);
  lock.lock();
  last_.swap(measured);
  return now.shift;
}

}  // namespace pvcore
