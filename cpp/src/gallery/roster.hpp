// Who is enrolled, and with which samples.
#pragma once

#include <set>
#include <string>

#include "gallery/search_index.hpp"
#include "pvcore/gallery.hpp"

namespace pvcore {

/// What is kept of a sample beside its entry.
struct SampleDetails {
  std::string camera;  ///< Empty if unknown.
  /// All zeros, as from an extractor that failed. It stays enrolled, but stands for nobody.
  bool blank = false;
  /// For templates only: its quality, and the sample as it was given.
  double weight = 1;
  std::vector<double> input;
};

/// Every change prepares all that can fail, and then commits. So one that throws changes nothing.
class Roster {
 public:
  /// A label, and the ascending ids of its samples.
  using People = std::unordered_map<std::string, std::vector<Index>>;
  using Person = People::value_type;

  Roster(const Encoder& encoder, Pooling pooling)
      : pooling_(pooling), samples_(encoder), pooled_(encoder) {}

  /// The ids must ascend from above all earlier ones.
  void add(const std::vector<Index>& ids, const std::vector<std::string>& labels,
           std::vector<SampleDetails> details, EntryStore entries, int n_threads);
  /// Throws if one is not enrolled.
  void remove(std::vector<Index> ids);

  Pooling pooling() const { return pooling_; }
  const SearchIndex& samples() const { return samples_; }
  const People& people() const { return people_; }
  /// These throw if there is none.
  const Person& person(const std::string& label) const;
  const Person& owner(Index id) const { return *record(id).owner; }
  const SampleDetails& details(Index id) const { return record(id).details; }

  /// A person's score is the best of their entries in this index, whose keys are ids of theirs.
  const SearchIndex& pooled() const { return pools() ? pooled_ : samples_; }
  /// The entries of pooled() that stand for a person: none if all their samples are blank.
  std::vector<Entry> entries(const Person& person) const;

  const std::set<Index>& blank_ids() const { return blank_ids_; }
  /// Whether all their samples are.
  bool is_blank(const Person& person) const;
  /// Whether the entry of pooled() under this key stands for nobody.
  bool is_blank_entry(Index key) const;

 private:
  struct Record {
    Person* owner;
    SampleDetails details;
  };
  /// A person's samples, as they will be after a change.
  struct Group {
    /// Blank samples are pooled only as long as there are no others.
    void add(Entry entry, const SampleDetails& sample);

    Index first_id;
    std::vector<Entry> entries = {};
    std::vector<const SampleDetails*> details = {};
  };

  bool pools() const { return pooling_ != Pooling::kMax; }
  const Record& record(Index id) const;
  Group group_of(const std::vector<Index>& ids) const;
  SearchIndex::Change prepare_pooled(std::vector<Index> stale_keys,
                                     const std::vector<Group>& groups, int n_threads);

  Pooling pooling_;
  SearchIndex samples_;
  SearchIndex pooled_;  // if it pools: an entry for each person, under their first id
  People people_;
  std::unordered_map<Index, Record> records_;
  std::set<Index> blank_ids_;
};

}  // namespace pvcore
