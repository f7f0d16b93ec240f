// Who is enrolled, and with which samples.
#pragma once

#include <string>

#include "gallery/search_index.hpp"
#include "pvcore/gallery.hpp"

namespace pvcore {

class Roster {
 public:
  /// A label, and the ascending ids of its samples.
  using People = std::unordered_map<std::string, std::vector<Index>>;
  using Person = People::value_type;

  Roster(const Encoder& encoder, Pooling pooling)
      : pooling_(pooling), samples_(encoder), means_(encoder) {}

  /// The ids must ascend from above all earlier ones. If it throws, nothing is added.
  void add(const std::vector<Index>& ids, const std::vector<std::string>& labels,
           const SearchIndex::Fill& fill, const Execution& execution);
  /// Throws, and removes nothing, if one is not enrolled.
  void remove(std::vector<Index> ids);

  Pooling pooling() const { return pooling_; }
  const SearchIndex& samples() const { return samples_; }
  const People& people() const { return people_; }
  /// Both throw if there is none.
  const Person& person(const std::string& label) const;
  const Person& owner(Index id) const;

  /// Its best entry for a query has the pooled score of the best person, and one of their ids.
  const SearchIndex& pooled() const { return pooling_ == Pooling::kMean ? means_ : samples_; }
  /// The entries of pooled() that stand for a person, whose score is the highest among them.
  std::vector<Entry> entries(const Person& person) const;

 private:
  std::vector<Person*> owners(const std::vector<Index>& ids) const;
  void append_means(const std::vector<Person*>& people, const Execution& execution);

  Pooling pooling_;
  SearchIndex samples_;
  SearchIndex means_;  // for mean pooling: an entry for each person, under their first id
  People people_;
  std::unordered_map<Index, Person*> owners_;
};

}  // namespace pvcore
