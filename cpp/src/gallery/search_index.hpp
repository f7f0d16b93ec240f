// Entries under keys, stored for exact search.
#pragma once

#include <atomic>

#include "gallery/entry_store.hpp"

namespace pvcore {

class SearchIndex {
  /// A row's z, once a reader has needed it.
  struct KnownMap {
    KnownMap() = default;
    KnownMap(KnownMap&& other) noexcept : z(other.z.exchange(nullptr)) {}
    ~KnownMap() { delete[] z.load(); }
    mutable std::atomic<double*> z{nullptr};
  };
  struct Contents {
    EntryStore store;
    HashChains by_key = {}, by_print = {};
    std::vector<KnownMap> known = {};  // for the first rows
  };

 public:
  /// Entries to remove and then to add, with all the memory that this takes.
  struct Change {
    std::vector<Index> removed_rows;
    EntryStore added;
    std::optional<Contents> rebuilt = {};
  };

  explicit SearchIndex(const Encoder& encoder) : encoder_(encoder) {}

  /// The frame in which to code so many new rows: none if they are to bring their own.
  std::shared_ptr<const CodeFrame> frame_for(Index count) const {
    return count < size() ? store().frame : nullptr;
  }
  /// Does all that can fail, and leaves the entries as they are. They must stay so until `commit`.
  /// With `forgets`, nothing may remain of the removed ones.
  Change prepare(const std::vector<Index>& removed_keys, EntryStore added, bool forgets,
                 int n_threads);
  void commit(Change& change) noexcept;

  const Encoder& encoder() const { return encoder_; }
  const EntryStore& store() const { return contents_.store; }
  Index size() const { return store().size(); }
  std::vector<Index> keys() const;  ///< Ascending.
  /// These throw if there is none.
  Index row_of(Index key) const;
  const StoredRow& at(Index key) const { return store().rows[row_of(key)]; }
  StoredRow& at(Index key) { return contents_.store.rows[row_of(key)]; }
  /// The first row with this fingerprint that is not blank, or null.
  const StoredRow* find(const Fingerprint& print) const;

  /// Valid until the scratch is used again. It has the same bits at every call.
  Entry entry(Index row, MapScratch& scratch) const;
  /// Copies of those under these keys, without `left`.
  PairForm entries(Span<const Index> keys) const;

 private:
  EntryStore rebuilt(const std::vector<Index>& removed_rows, EntryStore added, int n_threads) const;
  void make_room(Contents& contents, Index count) const;
  Index max_known() const;

  const Encoder& encoder_;
  Contents contents_;
};

}  // namespace pvcore
