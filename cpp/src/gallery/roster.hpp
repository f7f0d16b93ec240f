// Who is enrolled, and with which samples.
#pragma once

#include <set>
#include <string_view>
#include <unordered_map>

#include "base/top_k.hpp"
#include "gallery/search_index.hpp"
#include "gallery/templates.hpp"

namespace pvcore {

/// Labels that count up, such as ids or "person 17", get neighbouring buckets. A million of them
/// then load without a cache miss for each.
struct LabelHash {
  std::size_t operator()(const std::string& label) const;
};

/// Every change prepares all that can fail, and then commits. So one that throws changes nothing.
class Roster {
 public:
  /// A label, and the ascending ids of its samples.
  using People = std::unordered_map<std::string, std::vector<Index>, LabelHash>;
  using Person = People::value_type;
  using Texts = std::vector<std::string_view>;

  Roster(const Encoder& encoder, Pooling pooling)
      : pooling_(pooling), samples_(encoder), pooled_(encoder) {}

  /// The keys are the ids, and must ascend from above all earlier ones. There is a label for each
  /// row, and a camera or none. A file brings `pooled` too, in the order of the people's first ids.
  void add(EntryStore entries, const Texts& labels, const Texts& cameras, int n_threads,
           std::optional<EntryStore> pooled = {});
  /// These throw if the sample or the person is not enrolled.
  void remove(std::vector<Index> ids);
  void rename(const std::string& from, const std::string& to);

  Pooling pooling() const { return pooling_; }
  const SearchIndex& samples() const { return samples_; }
  const People& people() const { return people_; }
  /// The number of people with several samples.
  Index n_pooled() const { return n_pooled_; }
  /// A random number from 0 to 1 for each person, by which a few are chosen.
  static double lot(Index first_id) { return uniform_hash(first_id, 0); }
  /// The highest lot that anybody had, before or after, whose samples the last change touched.
  double highest_changed_lot() const { return highest_changed_lot_; }
  /// These throw if there is none.
  const Person& person(const std::string& label) const;
  const Person& owner(Index id) const { return *samples_.at(id).owner; }
  /// It throws too if the sample was not kept as it was given.
  const StoredRow& as_given(Index id) const;
  const std::string& camera_of(const StoredRow& row) const { return camera_names_[row.camera]; }

  /// A person's score is the best of their entries in this index, whose keys are ids of theirs.
  const SearchIndex& pooled() const { return pools() ? pooled_ : samples_; }
  bool pools() const { return pooling_ != Pooling::kMax; }
  /// The entries of pooled() that stand for a person: none if all their samples are blank.
  PairForm entries(const Person& person) const;
  /// The samples that those are made of.
  std::vector<Index> pooled_ids(const Person& person) const;

  /// The samples that are not vouched for.
  const std::set<Index>& doubtful_ids() const { return doubtful_ids_; }
  /// The highest among their samples.
  Standing standing(const Person& person) const;
  bool is_vouched(const Person& person) const { return standing(person) == Standing::kVouched; }
  /// Whether this entry of pooled() stands for its person, with at least `least`.
  bool stands(const StoredRow& entry, Standing least) const;
  bool has_vouched() const { return samples_.size() > static_cast<Index>(doubtful_ids_.size()); }
  /// For all but the blank samples. None may be vouched for yet, so that no pooled entry changes.
  void vouch_for_all() noexcept;

 private:
  /// Counts a person out before a change, with a sign of -1, and in again after it.
  void count(const std::vector<Index>& ids, int sign) noexcept;
  std::int32_t camera_number(std::string_view name);
  PoolMembers members_of(const std::vector<Index>& ids) const;
  EntryStore pool(const std::vector<PoolMembers>& people, int n_threads) const;

  Pooling pooling_;
  SearchIndex samples_;
  SearchIndex pooled_;  // if it pools: an entry for each person, under their first id
  People people_;
  std::vector<std::string> camera_names_{""};
  std::map<std::string, std::int32_t, std::less<>> camera_numbers_{{"", 0}};
  std::set<Index> doubtful_ids_;
  Index n_pooled_ = 0;
  double highest_changed_lot_ = 0;
};

}  // namespace pvcore
