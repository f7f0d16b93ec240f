#include "gallery/excerpt.hpp"

#include "base/checks.hpp"
#include "gallery/live_state.hpp"

namespace pvcore {

PanelSizes panel_sizes() { return {kMaxStrangePeople, kMaxPooledPeople, kMinStrangePeople}; }
double lot_of(Index first_id) { return Roster::lot(first_id); }

Index next_id_of(const Gallery& gallery) {
  const auto lock = gallery.state().read();
  return gallery.state().next_id;
}

Gallery excerpt(const Gallery& settings, Index next_id, const SampleRecords& records,
                Samples samples, std::optional<Census> whole, const Execution& execution) {
  const GalleryState& from = settings.state();
  const auto lock = from.read();
  auto state =
      std::make_unique<GalleryState>(from.model, settings.pooling(), from.notes, from.label_type);
  state->next_id = next_id;
  state->decision = from.decision;
  state->probes = from.probes;
  state->whole = whole;

  const Index n = samples.rows();
  const Source source{samples, "the stored gallery"};
  source.require_width(from.model.n_features());
  require(length(records.ids) == n && length(records.labels) == n && length(records.cameras) == n &&
              length(records.weights) == n && length(records.standings) == n,
          "the stored gallery's columns differ in length");
  check_weights(records.weights, n);
  std::vector<StoredRow> rows = rows_of(state->encoder, source, n, rows_from(0), execution);
  for (Index i = 0; i < n; ++i) {
    const Index id = records.ids[i], standing = records.standings[i];
    require(id > (i > 0 ? records.ids[i - 1] : -1) && id < next_id && standing >= 0 &&
                standing <= static_cast<Index>(Standing::kVouched),
            "the stored gallery's sample ", id, " is damaged");
    rows[i].key = id;
    rows[i].weight = records.weights[i];
    rows[i].standing = static_cast<Standing>(standing);
  }
  state->roster.add({state->encoder, std::move(rows), nullptr, execution},
                    {records.labels.begin(), records.labels.end()},
                    {records.cameras.begin(), records.cameras.end()}, thread_count(execution));
  return Gallery(std::move(state));
}

std::pair<SampleRecords, Matrix> stored_samples(const Gallery& gallery) {
  const GalleryState& state = gallery.state();
  const auto lock = state.read();
  SampleRecords records;
  records.ids = state.roster.samples().keys();
  Matrix samples(length(records.ids), state.model.n_features());
  for (Index i = 0; i < samples.rows(); ++i) {
    const StoredRow& row = state.roster.as_given(records.ids[i]);
    row.get_values(state.encoder, &samples(i, 0));
    records.labels.push_back(row.owner->first);
    records.cameras.push_back(state.roster.camera_of(row));
    records.weights.push_back(row.weight);
    records.standings.push_back(static_cast<Index>(row.standing));
  }
  return {std::move(records), std::move(samples)};
}

}  // namespace pvcore
