// Mapped samples under keys, stored for exact search.
#pragma once

#include <unordered_map>

#include "model/batches.hpp"

namespace pvcore {

/// Each entry is held twice: in double for its score, and in float, about a central origin, for a
/// first look. Blocks of a fixed size let it grow without copying.
class SearchIndex {
 public:
  static constexpr Index kBlockRows = 1024;

  struct Block {
    explicit Block(Index width);

    Mat z;
    Vec self;
    Dense<float> rough_z;  ///< An entry in each column, which BLAS packs fastest.
    Eigen::VectorXf rough_self;
    /// At least the largest |rough_z| and |rough_self| of its rows, for a bound on the rounding.
    double max_norm = 0, max_self = 0;
  };

  /// Writes z and self of the new entries in a range. Called from several threads.
  using Fill = std::function<void(Range, MatRef, double*, Workspace&)>;

  explicit SearchIndex(const Encoder& encoder) : encoder_(encoder) {}

  /// The keys must be new. If `fill` or a poll throws, nothing is added.
  void append(const std::vector<Index>& keys, const Fill& fill, const Execution& execution);
  /// The last entry takes its row.
  void erase(Index key);

  const Encoder& encoder() const { return encoder_; }
  Index size() const { return static_cast<Index>(keys_.size()); }
  const std::vector<Index>& keys() const { return keys_; }  ///< By row.
  const RowVec& origin() const { return origin_; }
  const Block& block(Index b) const { return blocks_[b]; }

  Entry at_row(Index row) const {
    const Block& block = blocks_[row / kBlockRows];
    return {block.z.row(row % kBlockRows).data(), block.self[row % kBlockRows]};
  }
  Entry at_key(Index key) const { return at_row(rows_.at(key)); }

 private:
  void fit_blocks(Index size);
  void roughen(Range rows, const Execution& execution);

  const Encoder& encoder_;
  std::vector<Block> blocks_;
  std::vector<Index> keys_;
  std::unordered_map<Index, Index> rows_;
  RowVec origin_;
  Index until_new_origin_ = 0;
};

}  // namespace pvcore
