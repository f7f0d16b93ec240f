// One byte for each feature, with a bound on what that loses. In a frame, a score is
//
//   constant(query) + unit * (self(entry) + w . u),
//
// where the query's w and the entry's u vary about zero, and alike in all features. Each is coded
// by its own scale: w = a q + e and u = s (c + r), with bytes q and c. So w . u differs from
// a s (q . c) by s (w . r + e . c), which by Cauchy-Schwarz, for any k > 0, is at most
//
//   max(|w|, |e| / k) * s (|r| + k |c|):   the query's norm, times the entry's error.
//
// The frame only makes that bound tight. It holds in any frame, for any data.
#pragma once

#include "gallery/bytes.hpp"
#include "gallery/code_scan.hpp"
#include "model/encoder.hpp"

namespace pvcore {

/// With z and left about `origin`: u = (z - centre) / steps, and w = (left - left_centre) * steps
/// / unit. Distances have their centre in the origin, and zeros in the other two.
struct CodeFrame {
  /// Within these, no score that the codes stand for can overflow.
  static constexpr double kLeastUnit = 1e-250, kLargestUnit = 1e250;

  RowVec origin, centre, left_centre, steps;
  double unit = 1;
};

/// A frame for entries like these, which it changes.
CodeFrame frame_for(const Encoder& encoder, MatRef z);

/// The codes of entries. Only `make_room` allocates.
struct ShortCodes {
  /// Its numbers are in float, so an entry far outside its frame gets a self of infinity instead.
  static constexpr float kLargest = 0x1p40f;

  explicit ShortCodes(Index width = 0) : n_steps((width + kStepFeatures - 1) / kStepFeatures) {}

  static Index in_whole_groups(Index n) { return (n + kGroupRows - 1) / kGroupRows * kGroupRows; }
  Index plane_size(Index n_rows) const { return in_whole_groups(n_rows) * n_steps * 4; }
  /// Of the row's first bytes in either plane.
  Index offset_of(Index row) const {
    return row / kGroupRows * n_steps * kStepBytes + row % kGroupRows * 4;
  }
  CodedRows view(bool is_rough) const;

  void make_room(Index count);
  /// The new rows reach no bar until they are set.
  void grow(Index count) noexcept;
  /// It changes z. Threads may set different rows. `bytes` is scratch memory.
  void set(Index row, const Encoder& encoder, const CodeFrame& frame, double* z, double self,
           std::vector<std::int8_t>& bytes);
  void copy(Index row, const ShortCodes& from, Index from_row) noexcept;
  void erase(Index row) noexcept { selves[row] = -std::numeric_limits<float>::infinity(); }

  Index n_steps, size = 0, capacity = 0;
  std::shared_ptr<char> high, low;
  /// In whole groups. A rough error is that of the high plane alone.
  std::vector<float> scales, selves, errors, rough_errors;
};

/// The codes of a batch of queries, in whole panels.
class QueryCodes {
 public:
  QueryCodes(const Encoder& encoder, const CodeFrame& frame, const PairForm& exact);

  /// The panel that starts at this query, or that query alone.
  CodedQueries view(Index first, const float* bars) const;
  /// What an entry must reach in a scan, if it may score `cutoff`.
  float bar_for(Index query, double cutoff) const;

  struct Estimate {
    double score, error;
  };
  Estimate estimate(Index query, const ShortCodes& entries, Index row, std::int32_t sum) const;

 private:
  Index offset_of(Index query) const;

  Index n_steps_;
  double unit_;
  std::vector<std::int8_t> codes_;
  std::vector<std::int32_t> totals_;
  std::vector<float> scales_, norms_;
  std::vector<double> constants_, slacks_;  // the slack is infinite if the codes tell nothing
};

}  // namespace pvcore
