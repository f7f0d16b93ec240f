// Encoded samples, in blocks of a fixed size, so that their number can grow without copying.
#pragma once

#include "gallery/short_codes.hpp"
#include "model/batches.hpp"

namespace pvcore {

constexpr Index kBlockRows = 1024;

/// Each entry is held three times: in double for its score; in float, about a central origin, to
/// shortlist for a batch of queries; and in a few bits, to shortlist for a single one.
struct EntryBlock {
  explicit EntryBlock(Index width);

  Mat z;
  Vec self;
  Dense<float> rough_z;  ///< An entry in each column, which BLAS packs fastest.
  Eigen::VectorXf rough_self;
  /// At least the largest |rough_z| and |rough_self| of its rows, for a bound on the rounding.
  double max_norm = 0, max_self = 0;
  ShortCodes codes;  ///< Of rough_z, while the block is full.
};

/// It keeps z and self of its blocks. The rest of each is for SearchIndex to fill in.
class EntryStore {
 public:
  /// Writes z and self of the entries in a range. Called from several threads.
  using Fill = std::function<void(Range, MatRef, double*, Workspace&)>;

  EntryStore() = default;
  EntryStore(const Encoder& encoder, Index count, const Fill& fill, const Execution& execution);

  Index size() const { return size_; }
  const EntryBlock& block(Index b) const { return blocks_[b]; }
  EntryBlock& block(Index b) { return blocks_[b]; }
  Entry operator[](Index row) const {
    const EntryBlock& block = blocks_[row / kBlockRows];
    return {block.z.row(row % kBlockRows).data(), block.self[row % kBlockRows]};
  }

  /// The last entry takes its row.
  void erase(Index row) noexcept;

  void make_room_for(const EntryStore& more);
  /// Fills up the last block with the last n entries of `more`, then takes over the blocks that
  /// hold the others. Returns n.
  Index append(EntryStore more) noexcept;

 private:
  void assign(Index row, Entry entry) noexcept;
  void shrink(Index size) noexcept;

  std::vector<EntryBlock> blocks_;
  Index size_ = 0;
};

}  // namespace pvcore
