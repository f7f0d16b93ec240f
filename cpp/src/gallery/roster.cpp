#include "gallery/roster.hpp"

#include "base/checks.hpp"

namespace pvcore {

void Roster::add(const std::vector<Index>& ids, const std::vector<std::string>& labels,
                 const SearchIndex::Fill& fill, const Execution& execution) {
  samples_.append(ids, fill, execution);
  for (Index i = 0; i < length(ids); ++i) {
    Person& person = *people_.try_emplace(labels[i]).first;
    person.second.push_back(ids[i]);
    owners_.emplace(ids[i], &person);
  }
  if (pooling_ != Pooling::kMean) return;
  const std::vector<Person*> changed = owners(ids);
  for (const Person* person : changed) {
    if (person->second.front() < ids.front()) means_.erase(person->second.front());
  }
  append_means(changed, execution);
}

void Roster::remove(std::vector<Index> ids) {
  for (const Index id : ids) owner(id);
  std::sort(ids.begin(), ids.end());
  ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
  const std::vector<Person*> changed = owners(ids);
  for (const Index id : ids) {
    samples_.erase(id);
    owners_.erase(id);
  }
  std::vector<Person*> remaining;
  for (Person* person : changed) {
    std::vector<Index>& own = person->second;
    if (pooling_ == Pooling::kMean) means_.erase(own.front());
    const auto removed = [&](Index id) { return owners_.count(id) == 0; };
    own.erase(std::remove_if(own.begin(), own.end(), removed), own.end());
    if (own.empty()) {
      people_.erase(people_.find(person->first));
    } else {
      remaining.push_back(person);
    }
  }
  if (pooling_ == Pooling::kMean) append_means(remaining, serial());
}

const Roster::Person& Roster::person(const std::string& label) const {
  const auto found = people_.find(label);
  require(found != people_.end(), "no one is enrolled with the label '", label, "'");
  return *found;
}

const Roster::Person& Roster::owner(Index id) const {
  const auto found = owners_.find(id);
  require(found != owners_.end(), "no sample is enrolled with the id ", id);
  return *found->second;
}

std::vector<Entry> Roster::entries(const Person& person) const {
  if (pooling_ == Pooling::kMean) return {means_.at_key(person.second.front())};
  std::vector<Entry> found;
  for (const Index id : person.second) found.push_back(samples_.at_key(id));
  return found;
}

// Each once, in the order of their first ids.
std::vector<Roster::Person*> Roster::owners(const std::vector<Index>& ids) const {
  std::vector<std::pair<Index, Person*>> sorted;
  for (const Index id : ids) {
    Person* person = owners_.at(id);
    sorted.emplace_back(person->second.front(), person);
  }
  std::sort(sorted.begin(), sorted.end());
  std::vector<Person*> found;
  for (const auto& [first_id, person] : sorted) {
    if (found.empty() || found.back() != person) found.push_back(person);
  }
  return found;
}

void Roster::append_means(const std::vector<Person*>& people, const Execution& execution) {
  std::vector<Index> keys;
  for (const Person* person : people) keys.push_back(person->second.front());
  Execution to_the_end = execution;
  to_the_end.poll = nullptr;
  const auto fill = [&](Range rows, MatRef z, double* self, Workspace&) {
    for (Index i = 0; i < rows.count; ++i) {
      std::vector<Entry> own;
      for (const Index id : people[rows.first + i]->second) own.push_back(samples_.at_key(id));
      self[i] = samples_.encoder().average(own, z.row(i).data());
    }
  };
  means_.append(keys, fill, to_the_end);
}

}  // namespace pvcore
