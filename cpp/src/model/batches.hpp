// Encodes many samples, in parallel blocks.
#pragma once

#include "base/parallel.hpp"
#include "model/encoder.hpp"

namespace pvcore {

/// Which row of a source is the i-th to encode.
using RowOf = std::function<Index(Index)>;
inline auto rows_from(Index first) {
  return [first](Index i) { return first + i; };
}
inline auto rows_in(Span<const Index> rows) {
  return [rows](Index i) { return rows[i]; };
}

/// A point among `count` samples, after their map; empty if the encoder needs no origin. It is a
/// median, so outliers do not move it, and whole numbers stay whole.
RowVec origin_among(const Encoder& encoder, const Source& source, Index count, const RowOf& row_of);

/// Encodes rows row_of(0), ..., row_of(count - 1), reusing the memory of `out`.
void encode_rows(const Encoder& encoder, const Source& source, Index count, const RowOf& row_of,
                 Encoding encoding, PairForm& out, const Execution& execution);

/// The same about their own origin, ready for either side of a matrix product.
PairForm encode_together(const Encoder& encoder, Samples samples, Index count, const RowOf& row_of,
                         const Execution& execution);

/// encode_rows a block at a time, for body(rows, block, worker) to use and let go.
void for_each_block(const Encoder& encoder, const Source& source, const Blocks& blocks,
                    const RowOf& row_of, Encoding encoding, const Execution& execution,
                    const std::function<void(Range, const PairForm&, int)>& body);

}  // namespace pvcore
