// The inner loop of a search: integer products of one-byte codes, and which of them reach a bar.
#pragma once

#include <cstdint>
#include <vector>

#include "pvcore/matrix.hpp"

namespace pvcore {

/// Entries lie side by side in groups, so that one instruction serves all of a group.
constexpr Index kGroupRows = 16;
/// Features are taken in steps, for each of which an entry has four bytes in each of two planes.
constexpr Index kStepFeatures = 8, kStepBytes = 4 * kGroupRows;
/// Queries that share each read of a group.
constexpr Index kPanelQueries = 16;

/// The codes are signed bytes, split between the planes so that a rough pass reads only half. With
/// a and b the codes of the features j and j + 4 of a step, an entry's byte j is
///
///   in `high`: a's upper half, then b's upper half;   in `low`: b's lower half, then a's.
///
/// A plane holds group after group, a group step after step, and a step entry after entry.
struct CodedRows {
  const std::uint8_t *high, *low;
  Index n_steps;
  const float *scales, *selves, *errors;  ///< By row, in whole groups.
};

/// A query's codes are from -127 to 127. Each step has kStepFeatures of them for each query of the
/// panel, also where only the first is scanned.
struct CodedQueries {
  const std::int8_t* codes;
  const std::int32_t* totals;  ///< The sum of each one's codes.
  const float *scales, *norms, *bars;
};

/// A group in which, for the rows of the mask and the sums of products of their codes,
///
///   self + row's scale * (query's scale * sum) + norm * error >= bar.
struct GroupHit {
  std::int32_t sums[kGroupRows];
  Index group;
  int query;
  unsigned mask;
};

/// Scans the groups from `first` to before `end`, and returns the end of the hits that it wrote. A
/// group may take two hits for each query.
using CodeScan = GroupHit* (*)(const CodedRows&, Index first, Index end, const CodedQueries&,
                               GroupHit* hits);

/// Asks for memory that will be read soon. It need not exist.
inline void prefetch([[maybe_unused]] const void* start, [[maybe_unused]] Index size,
                     [[maybe_unused]] Index offset = 0) {
#ifdef __GNUC__
  for (Index at = offset; at < offset + size; at += 64) {
    __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<std::uintptr_t>(start) + at),
                       0, 2);
  }
#endif
}

/// The scans of one instruction set. All sets give the same sums.
struct CodeScans {
  const char* name;
  CodeScan rough;  ///< For one query. It takes the lower half of every code to be 8.
  CodeScan one, panel;
};

/// Those that this processor can run, from the plain one to the fastest.
std::vector<CodeScans> available_code_scans();

}  // namespace pvcore
