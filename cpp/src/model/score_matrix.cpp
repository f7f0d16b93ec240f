#include "model/score_matrix.hpp"

#include "base/checks.hpp"
#include "linalg/blas.hpp"
#include "pvcore/scoring.hpp"

namespace pvcore {
namespace {

// Encoded features held at once. The gallery is mapped again for each band of queries.
constexpr Index kQueryValues = Index{1} << 23;
constexpr Index kGalleryValues = Index{1} << 21;

// Small enough to share out. It ignores the thread count, and so do the results.
Index tile_edge(Index rows, Index cols, Index depth) {
  const Index entries = rows * cols;
  if (entries * (depth + 16) < (1 << 20)) return std::max<Index>({rows, cols, 1});
  return entries < (1 << 19) ? 128 : entries < (1 << 23) || depth > 16384 ? 256 : 512;
}

bool is_same_view(Samples a, Samples b) {
  return a.doubles() == b.doubles() && a.floats() == b.floats() && a.rows() == b.rows();
}

}  // namespace

void fill_scores(const Encoder& encoder, const PairForm& queries, const PairForm& gallery,
                 MatRef out, const Execution& execution, bool upper) {
  const Index edge = tile_edge(out.rows(), out.cols(), encoder.width());
  const Blocks bands(out.rows(), edge), strips(out.cols(), edge);
  std::vector<Buffer<double>> buffers(thread_count(execution));
  // Down the columns, so that threads at work together fault in different pages of the result.
  parallel_for(bands.count() * strips.count(), execution, [&](Index t, int worker) {
    const Range rows = bands[t % bands.count()], cols = strips[t / bands.count()];
    if (upper && cols.end() <= rows.first) return;
    MatMap tile(buffers[worker].reserve(rows.count * cols.count), rows.count, cols.count);
    project_rows(queries.left.middleRows(rows.first, rows.count),
                 gallery.right.middleRows(cols.first, cols.count), tile);
    for (Index i = rows.first; i < rows.end(); ++i) {
      encoder.finish(queries.self[i], &gallery.self[cols.first], tile.row(i - rows.first).data(),
                     &out(i, cols.first), cols.count);
    }
  });
}

Mat upper_scores(const Model& model, Samples samples, const Execution& execution) {
  const Encoder encoder(model);
  const PairForm form = encode_together(encoder, samples, samples.rows(), rows_from(0), execution);
  Mat scores(samples.rows(), samples.rows());
  fill_scores(encoder, form, form, scores, execution, true);
  return scores;
}

void score_matrix(const Model& model, Samples queries, Samples gallery, Span<double> out,
                  const Execution& execution) {
  const Source query_source{queries, "Q"}, gallery_source{gallery, "G"};
  query_source.require_width(model.n_features());
  gallery_source.require_width(model.n_features());
  check_output(out.size(), queries.rows(), gallery.rows());
  if (out.empty()) return;

  const Encoder encoder(model);
  const RowVec origin = origin_among(encoder, gallery_source, gallery.rows(), rows_from(0));
  const auto held = [&](Index values) {
    return std::max<Index>(2048, values / (encoder.width() + 1));
  };
  const Blocks bands(queries.rows(), held(kQueryValues));
  const Blocks chunks(gallery.rows(), held(kGalleryValues));
  MatMap scores(out.data(), queries.rows(), gallery.rows());
  PairForm band, chunk;
  if (bands.count() == 1 && is_same_view(queries, gallery)) {  // One encoding serves both sides.
    encode_rows(encoder, query_source, queries.rows(), rows_from(0), {true, &origin}, band,
                execution);
    return fill_scores(encoder, band, band, scores, execution);
  }
  for (Index b = 0; b < bands.count(); ++b) {
    const Range rows = bands[b];
    encode_rows(encoder, query_source, rows.count, rows_from(rows.first), {true, &origin}, band,
                execution);
    for (Index c = 0; c < chunks.count(); ++c) {
      const Range cols = chunks[c];
      if (b == 0 || chunks.count() > 1) {
        encode_rows(encoder, gallery_source, cols.count, rows_from(cols.first), {false, &origin},
                    chunk, execution);
      }
      fill_scores(encoder, band, chunk,
                  scores.block(rows.first, cols.first, rows.count, cols.count), execution);
    }
  }
}

}  // namespace pvcore
