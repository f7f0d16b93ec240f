#include "gallery/roster.hpp"

#include "base/checks.hpp"

namespace pvcore {

namespace {

/// make_room for `merge`, which brings its own nodes.
void make_buckets(Roster::People& people, std::size_t count) {
  const std::size_t needed = people.size() + count;
  if (needed >= people.bucket_count()) people.reserve(std::max(needed + 1, 2 * people.size()));
}

}  // namespace

std::size_t LabelHash::operator()(const std::string& label) const {
  const std::size_t n_letters = label.find_last_not_of("0123456789") + 1;
  std::size_t number = 0;
  for (std::size_t i = n_letters; i < label.size(); ++i) number = 10 * number + (label[i] - '0');
  return std::hash<std::string_view>()({label.data(), n_letters}) + number;
}

void Roster::add(EntryStore entries, const Texts& labels, const Texts& cameras, int n_threads,
                 std::optional<EntryStore> pooled) {
  // `merge` moves the nodes of new people, and so keeps their addresses.
  People arrivals(entries.size());
  std::vector<const Person*> in_order;  // if it pools
  std::set<Index> doubtful_ids;
  for (Index i = 0; i < length(entries.rows); ++i) {
    StoredRow& row = entries.rows[i];
    if (!row.record) continue;
    if (row.standing != Standing::kVouched) doubtful_ids.insert(row.key);
    if (!cameras.empty()) row.camera = camera_number(cameras[i]);
    const auto [arrival, is_first] = arrivals.try_emplace(std::string(labels[i]));
    if (is_first && pools()) in_order.push_back(&*arrival);
    arrival->second.push_back(row.key);
    const auto known = people_.find(arrival->first);
    row.owner = known == people_.end() ? &*arrival : &*known;
    if (known != people_.end()) make_room(known->second, arrival->second.size());
  }

  std::vector<Index> stale_keys;
  std::vector<PoolMembers> changed;
  for (const Person* arrival : in_order) {
    const auto known = people_.find(arrival->first);
    const bool is_new = known == people_.end();
    PoolMembers& members =
        changed.emplace_back(PoolMembers{(is_new ? *arrival : *known).second[0]});
    if (!is_new) stale_keys.push_back(members.key), members.add(pooled_.at(members.key));
    const auto precedes = [](const StoredRow& row, Index id) { return row.key < id; };
    for (const Index id : arrival->second) {
      members.add(*std::lower_bound(entries.rows.begin(), entries.rows.end(), id, precedes));
    }
  }
  if (pooled) {
    require(pooled->size() == length(changed), "the gallery has ", pooled->size(),
            " pooled entries, not ", changed.size());
    for (Index p = 0; p < length(changed); ++p) {
      StoredRow row = changed[p].summary();
      row.record = pooled->rows[p].record, row.kept = pooled->rows[p].kept;
      pooled->rows[p] = row;
    }
  }
  SearchIndex::Change of_people = pooled_.prepare(
      stale_keys, pooled ? std::move(*pooled) : pool(changed, n_threads), false, n_threads);
  SearchIndex::Change of_samples = samples_.prepare({}, std::move(entries), false, n_threads);
  if (!people_.empty()) make_buckets(people_, arrivals.size());

  // Nothing below throws.
  samples_.commit(of_samples);
  pooled_.commit(of_people);
  doubtful_ids_.merge(doubtful_ids);
  highest_changed_lot_ = 0;
  for (const auto& [label, new_ids] : arrivals) count(new_ids, 1);
  if (people_.empty()) people_.swap(arrivals);
  people_.merge(arrivals);  // It leaves those who were known.
  for (const auto& [label, new_ids] : arrivals) {
    std::vector<Index>& own = people_.find(label)->second;
    count(own, -1), count(new_ids, -1);
    own.insert(own.end(), new_ids.begin(), new_ids.end());
    count(own, 1);
  }
}

void Roster::remove(std::vector<Index> ids) {
  std::map<Index, Person*> owners;  // by first id
  for (const Index id : ids) owners.emplace(owner(id).second.front(), samples_.at(id).owner);
  sort_distinct(ids);

  std::vector<std::pair<Person*, std::vector<Index>>> kept_ids;
  std::vector<Index> stale_keys;
  std::vector<PoolMembers> changed;
  for (const auto& [first_id, person] : owners) {
    std::vector<Index>& kept = kept_ids.emplace_back(person, person->second).second;
    drop_if(kept, [&](Index id) { return std::binary_search(ids.begin(), ids.end(), id); });
    if (!pools()) continue;
    stale_keys.push_back(first_id);
    if (!kept.empty()) changed.push_back(members_of(kept));
  }
  SearchIndex::Change of_people = pooled_.prepare(stale_keys, pool(changed, 1), true, 1);
  SearchIndex::Change of_samples = samples_.prepare(ids, {}, true, 1);

  // Nothing below throws.
  samples_.commit(of_samples);
  pooled_.commit(of_people);
  for (const Index id : ids) doubtful_ids_.erase(id);
  highest_changed_lot_ = 0;
  for (auto& [person, kept] : kept_ids) {
    count(person->second, -1), count(kept, 1);
    person->second.swap(kept);
    if (person->second.empty()) people_.erase(people_.find(person->first));
  }
}

void Roster::rename(const std::string& from, const std::string& to) {
  const std::vector<Index>& moved = person(from).second;
  highest_changed_lot_ = 0;
  const auto target = people_.find(to);
  if (target == people_.end()) {
    std::string label = to;
    make_buckets(people_, 1);
    People::node_type node = people_.extract(from);
    node.key().swap(label);
    Person* renamed = &*people_.insert(std::move(node)).position;
    for (const Index id : renamed->second) samples_.at(id).owner = renamed;
    if (pools()) pooled_.at(renamed->second[0]).owner = renamed;
    return;
  }
  if (from == to) return;

  std::vector<Index>&own = target->second, both, stale_keys;
  std::merge(moved.begin(), moved.end(), own.begin(), own.end(), std::back_inserter(both));
  std::vector<PoolMembers> changed;
  if (pools()) stale_keys = {moved[0], own[0]}, changed.push_back(members_of(both));
  SearchIndex::Change of_people = pooled_.prepare(stale_keys, pool(changed, 1), false, 1);

  // Nothing below throws.
  pooled_.commit(of_people);
  for (const Index id : moved) samples_.at(id).owner = &*target;
  if (pools()) pooled_.at(both[0]).owner = &*target;
  count(moved, -1), count(own, -1), count(both, 1);
  own.swap(both);
  people_.erase(people_.find(from));
}

const Roster::Person& Roster::person(const std::string& label) const {
  const auto found = people_.find(label);
  require(found != people_.end(), "no one is enrolled with the label '", label, "'");
  return *found;
}

const StoredRow& Roster::as_given(Index id) const {
  const StoredRow& row = samples_.at(id);
  require(row.kept != Kept::kMapped, "the gallery holds no samples of '", row.owner->first,
          "' as they were given: an earlier release enrolled them, and its files kept only the "
          "model's encoding. Enrol that person again from their samples");
  return row;
}

PairForm Roster::entries(const Person& person) const {
  if (standing(person) == Standing::kBlank) return {};
  if (pools()) return pooled_.entries({person.second.data(), 1});
  return samples_.entries(pooled_ids(person));
}

std::vector<Index> Roster::pooled_ids(const Person& person) const {
  if (doubtful_ids_.empty()) return person.second;
  std::vector<Index> ids;
  for (const StoredRow* row : members_of(person.second).rows) ids.push_back(row->key);
  return ids;
}

Standing Roster::standing(const Person& person) const {
  Standing highest = Standing::kBlank;
  for (const Index id : person.second) {
    if (doubtful_ids_.count(id) == 0) return Standing::kVouched;
    highest = std::max(highest, samples_.at(id).standing);
  }
  return highest;
}

bool Roster::stands(const StoredRow& entry, Standing least) const {
  return entry.standing == Standing::kVouched ||
         (entry.standing >= least && entry.standing == standing(*entry.owner));
}

void Roster::vouch_for_all() noexcept {
  for (auto id = doubtful_ids_.begin(); id != doubtful_ids_.end();) {
    StoredRow& row = samples_.at(*id);
    if (row.standing == Standing::kBlank) {
      ++id;
      continue;
    }
    row.standing = Standing::kVouched;
    if (pools()) pooled_.at(row.owner->second[0]).standing = Standing::kVouched;
    id = doubtful_ids_.erase(id);
  }
}

void Roster::count(const std::vector<Index>& ids, int sign) noexcept {
  if (ids.size() > 1) n_pooled_ += sign;
  if (!ids.empty()) highest_changed_lot_ = std::max(highest_changed_lot_, lot(ids.front()));
}

std::int32_t Roster::camera_number(std::string_view name) {
  const auto known = camera_numbers_.find(name);
  if (known != camera_numbers_.end()) return known->second;
  const auto number = static_cast<std::int32_t>(camera_names_.size());
  camera_numbers_.emplace(camera_names_.emplace_back(name), number);
  return number;
}

PoolMembers Roster::members_of(const std::vector<Index>& ids) const {
  PoolMembers members{ids.front()};
  for (const Index id : ids) members.add(samples_.at(id));
  return members;
}

EntryStore Roster::pool(const std::vector<PoolMembers>& people, int n_threads) const {
  const Execution execution{n_threads};
  const Encoder& encoder = samples_.encoder();
  return {encoder, pooled_rows(encoder, pooling_, people, execution),
          pooled_.frame_for(length(people)), execution};
}

}  // namespace pvcore
