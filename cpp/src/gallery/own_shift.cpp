#include "gallery/own_shift.hpp"

#include "gallery/gallery_mutex.hpp"
#include "gallery/pooled_score.hpp"

namespace pvcore {
namespace {

/// One sample of each person, then a second of each, and so on.
Strangers strangers_among(const Roster& roster, const std::vector<std::vector<Index>>& people) {
  std::vector<std::vector<Index>> own;
  for (const auto& all : people) own.push_back(roster.pooled_ids(roster.owner(all[0])));
  Strangers strangers{{}, {}, length(people)};
  std::vector<Index> ids;
  for (Index turn = 0; turn < kMaxSamplesEach; ++turn) {
    for (Index p = 0; p < length(own) && length(ids) < kMaxStrangers; ++p) {
      const Index count = std::min(length(own[p]), kMaxSamplesEach);
      if (turn >= count) continue;
      ids.push_back(own[p][turn * length(own[p]) / count]);
      strangers.owners.push_back(people[p][0]);
    }
  }
  strangers.samples = as_queries(roster.samples().encoder(), roster.samples().entries(ids));
  return strangers;
}

}  // namespace

std::shared_ptr<const OwnShift::Measured> OwnShift::of(const Roster& roster,
                                                       bool cautiously) const {
  auto lock = brief_lock();
  if (last_) return last_;
  lock.unlock();

  const auto is_vouched = [&](const Roster::Person& person) { return roster.is_vouched(person); };
  const auto strange = some_people(roster, kMaxStrangePeople, is_vouched);
  const auto pooled = pooled_people(roster, Standing::kVouched);
  auto now = std::make_shared<Measured>();
  const bool is_full = length(strange) == kMaxStrangePeople && length(pooled) == kMaxPooledPeople;
  now->lowest_lot =
      is_full ? std::min(Roster::lot(strange.back()[0]), Roster::lot(pooled.back()[0])) : 0;
  if (length(strange) >= kMinStrangePeople) {
    now->strangers = strangers_among(roster, strange);
    now->shift = measure_shift(roster, now->strangers, cautiously);
  }
  lock.lock();
  return last_ = std::move(now);
}

double gain_of_own_samples(const Roster& roster, const Roster::Person& person) {
  const Strangers own = strangers_among(roster, {person.second});
  const Encoder& encoder = roster.samples().encoder();
  const PairForm pooled = roster.entries(person);
  const Index n = length(own.owners);
  double gain = 0;
  for (Index k = 0; k < n; ++k) {
    const Query query = query_at(own.samples, k);
    gain += pooled_score(encoder, query, pooled) / n;
    for (Index i = 0; i < n; ++i) gain -= encoder.score(query, entry_at(own.samples, i)) / (n * n);
  }
  return std::max(gain, 0.0);
}

}  // namespace pvcore
