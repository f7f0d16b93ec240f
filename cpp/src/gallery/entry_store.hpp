// Stored rows with their short codes. A removed row leaves a gap, so rows never move.
#pragma once

#include "gallery/short_codes.hpp"
#include "gallery/stored_row.hpp"

namespace pvcore {

struct EntryStore {
  EntryStore() = default;
  /// Encodes and codes the rows, by default in a frame of their own.
  EntryStore(const Encoder& encoder, std::vector<StoredRow> rows,
             std::shared_ptr<const CodeFrame> frame, const Execution& execution);

  /// Without the gaps.
  Index size() const { return static_cast<Index>(rows.size()) - n_gaps; }
  void erase(Index row) noexcept;

  void make_room_for(const EntryStore& more);
  /// Both must have one frame.
  void append(const EntryStore& more) noexcept;

  std::vector<StoredRow> rows;
  std::shared_ptr<const CodeFrame> frame;  ///< Null only if there are no rows.
  ShortCodes codes;
  Index n_gaps = 0;
  Index until_refit = 0;  ///< The turnover after which the frame may no longer suit the rows.
};

}  // namespace pvcore
