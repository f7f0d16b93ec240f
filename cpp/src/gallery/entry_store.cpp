#include "gallery/entry_store.hpp"

#include <cmath>

#include "base/lists.hpp"

namespace pvcore {
namespace {

/// The rows that a frame is fitted to. They give each centre to a tenth of its spread.
constexpr Index kFrameRows = 128;

std::shared_ptr<const CodeFrame> frame_of(const Encoder& encoder,
                                          const std::vector<StoredRow>& rows) {
  const Index count = std::min(length(rows), kFrameRows);
  std::vector<StoredRow> some;
  for (Index i = 0; i < count; ++i) some.push_back(rows[i * length(rows) / count]);
  MapScratch scratch;
  return std::make_shared<CodeFrame>(frame_for(encoder, map_rows(encoder, some, scratch)));
}

}  // namespace

EntryStore::EntryStore(const Encoder& encoder, std::vector<StoredRow> given_rows,
                       std::shared_ptr<const CodeFrame> given_frame, const Execution& execution)
    : rows(std::move(given_rows)), codes(encoder.width()), until_refit(length(rows)) {
  if (rows.empty()) return;
  frame = given_frame ? std::move(given_frame) : frame_of(encoder, rows);
  codes.make_room(size());
  codes.grow(size());
  const RowSet prints(encoder.width());
  std::vector<MapScratch> scratch(thread_count(execution));
  parallel_blocks(size(), encoder.cost().block_rows(size()), execution, [&](Range some, int w) {
    const Span<StoredRow> own(&rows[some.first], some.count);
    MatMap z = map_rows(encoder, {own.data(), own.size()}, scratch[w]);
    const auto is_new = [](const StoredRow& row) { return std::isnan(row.self()); };
    std::vector<double> selves(some.count);
    if (std::any_of(own.begin(), own.end(), is_new)) {
      encoder.fill_self(z, selves.data(), scratch[w].workspace);
    }
    std::vector<std::int8_t> bytes;
    for (Index i = 0; i < some.count; ++i) {
      if (is_new(own[i])) {
        own[i].set_self(selves[i]);
        own[i].set_print(prints.print_of(z.row(i).data()));
      }
      codes.set(some.first + i, encoder, *frame, z.row(i).data(), own[i].self(), bytes);
    }
  });
}

void EntryStore::erase(Index row) noexcept {
  rows[row].record.reset();
  codes.erase(row);
  ++n_gaps;
}

void EntryStore::make_room_for(const EntryStore& more) {
  make_room(rows, more.size());
  codes.make_room(more.size());
}

void EntryStore::append(const EntryStore& more) noexcept {
  codes.grow(more.size());
  for (Index i = 0; i < length(more.rows); ++i) {
    if (!more.rows[i].record) continue;
    codes.copy(length(rows), more.codes, i);
    rows.push_back(more.rows[i]);
  }
}

}  // namespace pvcore
