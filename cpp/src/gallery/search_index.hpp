// Entries under keys, stored for exact search.
#pragma once

#include <unordered_map>

#include "gallery/entry_store.hpp"

namespace pvcore {

class SearchIndex {
 public:
  /// Entries to remove and then to add, with all the memory that this takes.
  struct Change {
    std::vector<Index> removed_keys;
    std::vector<Index> added_keys;
    EntryStore added;
    std::unordered_map<Index, Index> added_rows = {};  ///< Nodes for the index's own map.
    std::optional<RowVec> origin = {};
    Mat scratch = {};  ///< A row for each thread.
  };

  explicit SearchIndex(const Encoder& encoder) : encoder_(encoder) {}

  /// Does all that can fail, and leaves the entries as they are. They must stay so until `commit`.
  Change prepare(std::vector<Index> removed_keys, std::vector<Index> added_keys, EntryStore added,
                 int n_threads);
  void commit(Change& change) noexcept;

  const Encoder& encoder() const { return encoder_; }
  Index size() const { return entries_.size(); }
  const std::vector<Index>& keys() const { return keys_; }  ///< By row.
  const RowVec& origin() const { return origin_; }
  const EntryBlock& block(Index b) const { return entries_.block(b); }
  Entry at_row(Index row) const { return entries_[row]; }
  Entry at_key(Index key) const { return entries_[rows_.at(key)]; }

 private:
  void erase(Index key, double* scratch) noexcept;
  void round_from(Index first, Mat& scratch) noexcept;
  void round_to_single(Range rows, double* scratch) noexcept;

  const Encoder& encoder_;
  EntryStore entries_;
  std::vector<Index> keys_;
  std::unordered_map<Index, Index> rows_;
  RowVec origin_;
  Index until_new_origin_ = 0;
};

}  // namespace pvcore
