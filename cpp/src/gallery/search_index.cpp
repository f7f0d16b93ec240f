#include "gallery/search_index.hpp"

#include "base/checks.hpp"

namespace pvcore {
namespace {

// The store is built anew, in a new frame and without gaps, once it has doubled or has lost a
// quarter of its rows. That is a constant cost for each change.
constexpr Index kTurnoverOfRemoval = 4;
/// The frame of fewer rows could tell something of one of them, so each removal refits it.
constexpr Index kLeastAnonymous = 64;

// A query rescores some dozens of rows. Mapping those costs as much as scanning a few rows for each
// operation of the map, so in a gallery up to that size it pays to remember the results.
constexpr Index kKnownRowsPerOperation = 4;
constexpr Index kMaxKnownValues = Index{1} << 26;  // 512 MB

std::uint64_t hash_of_print(const StoredRow& row) {
  return row.record ? row.print().cell() : row.key;
}

}  // namespace

SearchIndex::Change SearchIndex::prepare(const std::vector<Index>& removed_keys, EntryStore added,
                                         bool forgets, int n_threads) {
  Change change{{}, std::move(added)};
  for (const Index key : removed_keys) change.removed_rows.push_back(row_of(key));
  const Index n_added = change.added.size(), n_removed = length(removed_keys);
  if (n_added + kTurnoverOfRemoval * n_removed > store().until_refit ||
      (n_added > 0 && change.added.frame != store().frame) ||
      (forgets && n_removed > 0 && size() - n_removed < kLeastAnonymous)) {
    change.rebuilt = Contents{rebuilt(change.removed_rows, std::move(change.added), n_threads)};
    make_room(*change.rebuilt, length(change.rebuilt->store.rows));
  } else {
    contents_.store.make_room_for(change.added);
    make_room(contents_, n_added);
  }
  return change;
}

EntryStore SearchIndex::rebuilt(const std::vector<Index>& removed_rows, EntryStore added,
                                int n_threads) const {
  const Index n_kept = size() - length(removed_rows);
  const bool brings_frame =
      added.frame != store().frame && added.size() >= std::max<Index>(n_kept, 1);
  if (brings_frame && n_kept == 0) return added;

  std::vector<StoredRow> rows = store().rows;
  for (const Index row : removed_rows) rows[row].record.reset();
  if (!brings_frame) rows.insert(rows.end(), added.rows.begin(), added.rows.end());
  drop_if(rows, [](const StoredRow& row) { return !row.record; });
  // Removed records take memory for as long as their neighbours stay where they are.
  if (n_kept < length(store().rows)) allocate_records(encoder_, rows);
  EntryStore all(encoder_, std::move(rows), brings_frame ? added.frame : nullptr, {n_threads});
  if (!brings_frame) return all;
  all.make_room_for(added);
  all.append(added);
  all.until_refit = all.size();
  return all;
}

void SearchIndex::make_room(Contents& contents, Index count) const {
  const std::vector<StoredRow>& rows = contents.store.rows;
  contents.by_key.make_room(count, [&](Index row) { return rows[row].key; });
  contents.by_print.make_room(count, [&](Index row) { return hash_of_print(rows[row]); });
  pvcore::make_room(contents.known, std::min(count, max_known() - length(contents.known)));
}

void SearchIndex::commit(Change& change) noexcept {
  EntryStore& store = contents_.store;
  const Index first_new = change.rebuilt ? 0 : length(store.rows);
  if (change.rebuilt) {
    std::swap(contents_, *change.rebuilt);
  } else {
    for (const Index row : change.removed_rows) store.erase(row);
    store.append(change.added);
    store.until_refit -= change.added.size() + kTurnoverOfRemoval * length(change.removed_rows);
  }
  for (Index row = first_new; row < length(store.rows); ++row) {
    contents_.by_key.push(store.rows[row].key);
    contents_.by_print.push(hash_of_print(store.rows[row]));
  }
  contents_.known.resize(std::min(length(store.rows), max_known()));
}

Index SearchIndex::max_known() const {
  return std::min(kKnownRowsPerOperation * encoder_.cost().operations,
                  kMaxKnownValues / (encoder_.width() + 1));
}

std::vector<Index> SearchIndex::keys() const {
  std::vector<Index> keys;
  keys.reserve(size());
  for (const StoredRow& row : store().rows) {
    if (row.record) keys.push_back(row.key);
  }
  if (!std::is_sorted(keys.begin(), keys.end())) std::sort(keys.begin(), keys.end());
  return keys;
}

Index SearchIndex::row_of(Index key) const {
  for (Index row = contents_.by_key.first(key); row >= 0; row = contents_.by_key.next(row)) {
    if (store().rows[row].key == key && store().rows[row].record) return row;
  }
  fail("no sample is enrolled with the id ", key);
}

const StoredRow* SearchIndex::find(const Fingerprint& print) const {
  const std::optional<Index> found = print.find_in(contents_.by_print, [&](Index i) {
    const StoredRow& row = store().rows[i];
    const bool counts = row.record && row.standing != Standing::kBlank;
    return counts ? std::optional(row.print()) : std::nullopt;
  });
  return found ? &store().rows[*found] : nullptr;
}

Entry SearchIndex::entry(Index row, MapScratch& scratch) const {
  const StoredRow& stored = store().rows[row];
  const auto map = [&] { return map_rows(encoder_, {&stored, 1}, scratch).data(); };
  if (row >= length(contents_.known)) return {map(), stored.self()};
  std::atomic<double*>& known = contents_.known[row].z;
  double* z = known.load(std::memory_order_acquire);
  if (z) return {z, stored.self()};
  std::unique_ptr<double[]> own(new double[encoder_.width()]);
  std::copy_n(map(), encoder_.width(), own.get());
  if (known.compare_exchange_strong(z, own.get())) z = own.release();
  return {z, stored.self()};
}

PairForm SearchIndex::entries(Span<const Index> keys) const {
  PairForm copies;
  encoder_.resize(copies, keys.size(), kEntries);
  MapScratch scratch;
  for (Index i = 0; i < keys.size(); ++i) {
    const Entry own = entry(row_of(keys[i]), scratch);
    std::copy_n(own.z, encoder_.width(), copies.right.row(i).data());
    copies.self[i] = own.self;
  }
  return copies;
}

}  // namespace pvcore
