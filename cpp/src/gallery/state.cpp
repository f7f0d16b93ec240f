#include "gallery/state.hpp"

#include <cmath>

#include "base/checks.hpp"
#include "gallery/live_state.hpp"

namespace pvcore {
namespace {

void check_parts(const GalleryParts& parts, Index width) {
  const Index n = length(parts.ids);
  require(parts.features.rows() == n && length(parts.labels) == n, "the gallery has ", n, " ids, ",
          parts.labels.size(), " labels and ", parts.features.rows(), " samples");
  require(parts.features.cols() == width, "the gallery's samples have ", parts.features.cols(),
          " features, but its model gives ", width);
  require(all_within(parts.features.data(), n * width, kMaxFeature),
          "the gallery's samples have NaN, infinity or a huge value");
  require(parts.next_id >= 0 && parts.next_id < Index{1} << 62, "the gallery's next id cannot be ",
          parts.next_id);
  Index previous = -1;
  for (const Index id : parts.ids) {
    require(id > previous && id < parts.next_id, "the gallery's ids must ascend from 0 to below ",
            parts.next_id, ", but one is ", id);
    previous = id;
  }
  require(!parts.decision || !std::isnan(parts.decision->threshold),
          "the gallery's threshold is NaN");
}

}  // namespace

GalleryParts parts_of(const Gallery& gallery) {
  const GalleryState& state = gallery.state();
  const auto lock = state.read();
  const SearchIndex& samples = state.roster.samples();
  const Index width = state.encoder.width();
  GalleryParts parts{state.model, state.roster.pooling(), Matrix(samples.size(), width)};
  parts.ids = samples.keys();
  std::sort(parts.ids.begin(), parts.ids.end());
  for (Index i = 0; i < samples.size(); ++i) {
    std::copy_n(samples.at_key(parts.ids[i]).z, width, parts.features.data() + i * width);
    parts.labels.push_back(state.roster.owner(parts.ids[i]).first);
  }
  parts.next_id = state.next_id;
  parts.decision = state.decision;
  parts.notes = state.notes;
  return parts;
}

Gallery restore(GalleryParts parts) {
  auto state = std::make_unique<GalleryState>(parts.model, parts.pooling, std::move(parts.notes));
  check_parts(parts, state->encoder.width());
  const auto fill = [&](Range rows, MatRef z, double* self, Workspace& workspace) {
    z = view(parts.features).middleRows(rows.first, rows.count);
    state->encoder.fill_self(z, self, workspace);
  };
  // On one thread: the caller has had no chance to keep BLAS from starting threads of its own.
  state->roster.add(parts.ids, parts.labels, fill, serial());
  state->next_id = parts.next_id;
  state->decision = std::move(parts.decision);
  return Gallery(std::move(state));
}

}  // namespace pvcore
