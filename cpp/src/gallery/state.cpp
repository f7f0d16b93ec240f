#include "gallery/state.hpp"

#include "base/checks.hpp"
#include "gallery/labels.hpp"
#include "gallery/live_state.hpp"

namespace pvcore {
namespace {

void check_shape(const RowSource& matrix, Index rows, Index cols, const char* name) {
  require(matrix.rows == rows && matrix.cols == cols, "the gallery's ", name, " have the shape (",
          matrix.rows, ", ", matrix.cols, "), not (", rows, ", ", cols, ")");
}

void check_parts(const GalleryParts& parts) {
  const Index n = length(parts.ids);
  require(length(parts.labels) == n && (!parts.cameras || length(*parts.cameras) == n),
          "the gallery has ", n, " ids, but another number of labels or cameras");
  require(parts.label_type == LabelType::kStrings ||
              std::all_of(parts.labels.begin(), parts.labels.end(), spells_integer),
          "the gallery's labels should be integers, but are not");
  require(parts.next_id >= 0 && parts.next_id < Index{1} << 62, "the gallery's next id cannot be ",
          parts.next_id);
  Index previous = -1;
  for (const Index id : parts.ids) {
    require(id > previous && id < parts.next_id, "the gallery's ids must ascend from 0 to below ",
            parts.next_id, ", but one is ", id);
    previous = id;
  }
  for (const auto* some : {&parts.blank_ids, &parts.unvouched_ids}) {
    if (!*some) continue;
    const std::vector<Index>& ids = **some;
    require(std::is_sorted(ids.begin(), ids.end()) &&
                std::includes(parts.ids.begin(), parts.ids.end(), ids.begin(), ids.end()),
            "the gallery's blank and unvouched samples must be among its ids, ascending");
  }
  require(parts.decision || !parts.probes, "the gallery has probes, but no calibration");
  require(parts.weights.has_value() == (parts.pooling == Pooling::kTemplate),
          "a gallery holds weights under template pooling, and only then");
  if (!parts.weights) return;
  require(length(*parts.weights) == n, "the gallery has ", n, " ids, but ", parts.weights->size(),
          " weights");
  check_weights(*parts.weights, n);
}

/// Encodes the samples, or else the features.
EntryStore encode_parts(const Encoder& encoder, const GalleryParts& parts) {
  const Index n = length(parts.ids);
  const bool has_samples = parts.inputs.copy_row != nullptr;
  const RowSource& source = has_samples ? parts.inputs : parts.features;
  check_shape(source, n, has_samples ? encoder.n_features() : encoder.width(),
              has_samples ? "samples" : "features");
  std::vector<StoredRow> rows(n);
  for (StoredRow& row : rows) row.kept = has_samples ? Kept::kDouble : Kept::kMapped;
  allocate_records(encoder, rows);
  std::vector<double> values(n > 0 ? source.cols : 0);
  for (Index i = 0; i < n; ++i) {
    source.copy_row(i, values.data());
    check_stored_values(rows[i].kept, values);
    rows[i].set_values(encoder, values.data());
  }
  // On one thread: the caller has had no chance to keep BLAS from starting threads of its own.
  return {encoder, std::move(rows), nullptr, serial()};
}

void describe_rows(const GalleryParts& parts, std::vector<StoredRow>& rows) {
  require(rows.size() == parts.ids.size(), "the gallery has ", parts.ids.size(), " ids, but ",
          rows.size(), " samples");
  for (Index i = 0; i < length(rows); ++i) {
    const auto is_among = [&](const std::optional<std::vector<Index>>& ids) {
      return ids && std::binary_search(ids->begin(), ids->end(), parts.ids[i]);
    };
    rows[i].key = parts.ids[i];
    if (is_among(parts.unvouched_ids)) rows[i].standing = Standing::kUnvouched;
    if (is_among(parts.blank_ids)) rows[i].standing = Standing::kBlank;
    if (parts.weights) rows[i].weight = (*parts.weights)[i];
  }
}

}  // namespace

void with_parts(const Gallery& gallery, const std::function<void(const GalleryParts&)>& use) {
  const GalleryState& state = gallery.state();
  const auto lock = state.read();
  const Roster& roster = state.roster;
  GalleryParts parts{state.model, roster.pooling(), roster.samples().keys()};
  parts.label_type = state.label_type;
  parts.next_id = state.next_id;
  parts.decision = state.decision;
  parts.notes = state.notes;
  parts.probes = state.probes;
  if (parts.pooling == Pooling::kTemplate) parts.weights.emplace();

  std::vector<Index> rows, pooled_rows;
  for (const Index id : parts.ids) {
    const StoredRow& row = roster.samples().at(id);
    if (row.camera != 0) {
      if (!parts.cameras) parts.cameras.emplace(parts.ids.size());
      (*parts.cameras)[rows.size()] = roster.camera_of(row);
    }
    rows.push_back(roster.samples().row_of(id));
    parts.labels.push_back(row.owner->first);
    if (parts.weights) parts.weights->push_back(row.weight);
    if (roster.pools() && id == row.owner->second[0])
      pooled_rows.push_back(roster.pooled().row_of(id));
    if (row.standing == Standing::kVouched) continue;
    auto& ids = row.standing == Standing::kBlank ? parts.blank_ids : parts.unvouched_ids;
    (ids ? *ids : ids.emplace()).push_back(id);
  }
  parts.samples = parts_of(state.encoder, roster.samples().store(), std::move(rows));
  if (roster.pools()) {
    parts.pooled = parts_of(state.encoder, roster.pooled().store(), std::move(pooled_rows));
  }
  use(parts);
}

Gallery restore(GalleryParts parts) {
  auto state = std::make_unique<GalleryState>(parts.model, parts.pooling, std::move(parts.notes),
                                              parts.label_type);
  const Encoder& encoder = state->encoder;
  check_parts(parts);
  for (const auto* store : {&parts.samples, &parts.pooled}) {
    if (!*store || !parts.weights) continue;
    const std::vector<Kept>& kept = (*store)->kept;
    require(std::count(kept.begin(), kept.end(), Kept::kMapped) == 0,
            "a gallery of templates must hold its samples as they were given");
  }
  EntryStore entries =
      parts.samples ? restore(encoder, std::move(*parts.samples)) : encode_parts(encoder, parts);
  describe_rows(parts, entries.rows);
  parts.ids = std::vector<Index>();  // Its memory serves the roster.
  std::optional<EntryStore> pooled;
  if (parts.pooled) pooled = restore(encoder, std::move(*parts.pooled));
  state->roster.add(std::move(entries), parts.labels,
                    std::move(parts.cameras).value_or(Roster::Texts()), 1, std::move(pooled));
  state->next_id = parts.next_id;
  state->decision = std::move(parts.decision);
  state->probes = std::move(parts.probes);
  return Gallery(std::move(state));
}

}  // namespace pvcore
