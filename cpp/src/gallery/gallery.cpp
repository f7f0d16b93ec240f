// Enrolment, and who is enrolled.
#include "pvcore/gallery.hpp"

#include "base/checks.hpp"
#include "gallery/labels.hpp"
#include "gallery/live_state.hpp"
#include "gallery/repeats.hpp"
#include "pvcore/input_checks.hpp"

namespace pvcore {
namespace {

void check_enrolment(const std::vector<std::string>& labels, const Enrolment& enrolment, Index n,
                     Pooling pooling) {
  require(labels.empty() || length(labels) == n, "X has ", n, " samples, but there are ",
          labels.size(), " labels");
  require(enrolment.cameras.empty() || length(enrolment.cameras) == n, "X has ", n,
          " samples, but there are ", enrolment.cameras.size(), " cameras");
  require(enrolment.weights.empty() || pooling == Pooling::kTemplate,
          "weights need a gallery with template pooling");
  check_weights(enrolment.weights, n);
}

/// Ready to be enrolled, but for their ids. `found` receives what the gallery cannot vouch for.
/// It takes the time and polls, so it comes before the exclusive lock, while searches go on.
EntryStore encode_samples(const GalleryState& state, Samples samples, Span<const double> weights,
                          const Execution& execution, std::vector<InputProblem>& found) {
  std::vector<StoredRow> rows =
      rows_of(state.encoder, {samples, "X"}, samples.rows(), rows_from(0), execution);
  auto reading = state.read();
  found = input_problems(state.enrolment_voucher(), samples);
  auto frame = state.roster.samples().frame_for(samples.rows());
  reading.unlock();
  const std::vector<std::uint8_t> vouched = vouched_despite(found, samples.rows());
  for (Index i = 0; i < samples.rows(); ++i) {
    if (!vouched[i]) rows[i].standing = Standing::kUnvouched;
    if (is_zero_row(samples, i)) rows[i].standing = Standing::kBlank;
    if (!weights.empty()) rows[i].weight = weights[i];
  }
  return {state.encoder, std::move(rows), std::move(frame), execution};
}

std::vector<std::string> labels_from_ids(const std::vector<Index>& ids, const Roster& roster) {
  std::vector<std::string> labels;
  for (const Index id : ids) {
    labels.push_back(std::to_string(id));
    require(roster.people().count(labels.back()) == 0, "a sample without a label takes its id, ",
            id, ", but someone is enrolled with that label: give labels");
  }
  return labels;
}

Roster::Texts views_of(const std::vector<std::string>& texts) {
  return {texts.begin(), texts.end()};
}

/// The samples under these ids, one after another.
template <class T>
void copy_samples(const Roster& roster, const std::vector<Index>& ids, T* out) {
  const Encoder& encoder = roster.samples().encoder();
  std::vector<double> x(encoder.n_features());
  for (const Index id : ids) {
    roster.as_given(id).get_values(encoder, x.data());
    for (const double value : x) *out++ = static_cast<T>(value);
  }
}

void check_same_features(const Model& old_model, const Model& model) {
  require(model.n_features() == old_model.n_features(), "the model expects ", model.n_features(),
          " features, but the gallery's samples have ", old_model.n_features());
  const auto &before = old_model.metadata.columns, &after = model.metadata.columns;
  for (std::size_t j = 0; j < std::min(before.size(), after.size()); ++j) {
    require(before[j] == after[j], "the model expects the column '", after[j],
            "' where the gallery's samples have '", before[j], "'");
  }
}

}  // namespace

Gallery::Gallery(const Model& model, Pooling pooling, std::map<std::string, std::string> notes,
                 LabelType label_type)
    : Gallery(std::make_unique<GalleryState>(model, pooling, std::move(notes), label_type)) {}

Gallery::Gallery(std::unique_ptr<GalleryState> state) : state_(std::move(state)) {
  require(pooling() >= Pooling::kMax && pooling() <= Pooling::kTemplate, "the pooling is unknown");
}

Gallery::Gallery(Gallery&&) noexcept = default;
Gallery& Gallery::operator=(Gallery&&) noexcept = default;
Gallery::~Gallery() = default;

std::vector<Index> Gallery::add(Samples samples, const std::vector<std::string>& labels,
                                const Execution& execution, const Enrolment& enrolment,
                                std::vector<InputProblem>* problems) {
  Source{samples, "X"}.require_width(model().n_features());
  check_enrolment(labels, enrolment, samples.rows(), pooling());
  std::vector<InputProblem> found;
  EntryStore entries = encode_samples(*state_, samples, enrolment.weights, execution, found);

  const auto lock = state_->write();
  Roster& roster = state_->roster;
  const LabelType label_type = joined_type(state_->label_type, labels, enrolment.label_type);
  for (Index row = 0; row < samples.rows(); ++row) entries.rows[row].key = state_->next_id + row;
  Repeated repeated = repeats_among(entries.rows, labels, roster);
  if (repeated.shared) {
    for (const Index row : repeated.shared->rows) entries.rows[row].standing = Standing::kUnvouched;
    found.push_back(std::move(*repeated.shared));
  }
  for (Index row = 0; row < samples.rows(); ++row) {
    if (repeated.ids[row] != entries.rows[row].key) entries.erase(row);
  }
  const bool adds_any = entries.size() > 0;
  roster.add(std::move(entries),
             labels.empty() ? views_of(labels_from_ids(repeated.ids, roster)) : views_of(labels),
             views_of(enrolment.cameras), thread_count(execution));
  state_->own_shift.follow(roster);
  state_->label_type = label_type;
  // A repeat uses up its id, so that the others' ids still follow their rows.
  if (adds_any) state_->next_id += samples.rows();
  if (problems) *problems = std::move(found);
  return std::move(repeated.ids);
}

Gallery Gallery::with_model(const Model& new_model, const Execution& execution,
                            std::vector<InputProblem>* problems) const {
  check_same_features(model(), new_model);
  const auto lock = state_->read();
  const Roster& roster = state_->roster;
  const std::vector<Index> ids = roster.samples().keys();
  const Index n = length(ids), width = model().n_features();
  Roster::Texts labels, cameras;
  std::vector<double> weights;
  bool is_single = true;
  for (const Index id : ids) {
    const StoredRow& row = roster.as_given(id);
    labels.push_back(row.owner->first), cameras.push_back(roster.camera_of(row));
    weights.push_back(row.weight);
    is_single &= row.kept == Kept::kSingle;
  }

  Gallery changed(new_model, pooling(), state_->notes, state_->label_type);
  std::vector<InputProblem> found;
  const auto encode = [&](auto values) {
    values.resize(n * width);
    copy_samples(roster, ids, values.data());
    return encode_samples(*changed.state_, {values.data(), n, width}, weights, execution, found);
  };
  EntryStore entries = is_single ? encode(std::vector<float>()) : encode(std::vector<double>());
  for (Index row = 0; row < n; ++row) {
    entries.rows[row].key = ids[row];
    // A vector that was given to two people still stands only for the first.
    const StoredRow& old = roster.samples().at(ids[row]);
    if (old.standing != Standing::kUnvouched) continue;
    if (roster.samples().find(old.print())->owner != old.owner)
      entries.rows[row].standing = old.standing;
  }
  changed.state_->roster.add(std::move(entries), labels, cameras, thread_count(execution));
  changed.state_->next_id = state_->next_id;
  changed.state_->origin.record(state_->origin.stamps());
  if (problems) *problems = std::move(found);
  return changed;
}

void Gallery::rename(const std::string& from, const std::string& to,
                     std::optional<LabelType> label_type) {
  const auto lock = state_->write();
  Roster& roster = state_->roster;
  const LabelType joined = joined_type(state_->label_type, {to}, label_type);
  const std::size_t n_people = roster.people().size();
  roster.rename(from, to);
  state_->label_type = joined;
  if (roster.people().size() == n_people) return;
  state_->own_shift.follow(roster);
  if (state_->probes)
    state_->probes->size = 0;  // They are no longer the people of the calibration.
}

Matrix Gallery::samples_of(const std::string& label) const {
  const auto lock = state_->read();
  const std::vector<Index>& ids = state_->roster.person(label).second;
  Matrix samples(length(ids), model().n_features());
  copy_samples(state_->roster, ids, samples.data());
  return samples;
}

void Gallery::remove_ids(Span<const Index> ids) {
  const auto lock = state_->write();
  state_->roster.remove({ids.begin(), ids.end()});
  state_->own_shift.follow(state_->roster);
}

void Gallery::remove_labels(const std::vector<std::string>& labels) {
  const std::set<std::string> distinct(labels.begin(), labels.end());
  const auto lock = state_->write();
  std::vector<Index> ids;
  for (const std::string& label : distinct) {
    const std::vector<Index>& own = state_->roster.person(label).second;
    ids.insert(ids.end(), own.begin(), own.end());
  }
  state_->roster.remove(std::move(ids));
  state_->own_shift.follow(state_->roster);
}

Index Gallery::size() const {
  const auto lock = state_->read();
  return state_->roster.samples().size();
}

std::vector<Index> Gallery::ids() const {
  const auto lock = state_->read();
  return state_->roster.samples().keys();
}

std::vector<std::string> Gallery::labels_of(Span<const Index> ids) const {
  const auto lock = state_->read();
  std::vector<std::string> labels;
  for (const Index id : ids) labels.push_back(state_->roster.owner(id).first);
  return labels;
}

std::vector<std::string> Gallery::people() const {
  const auto lock = state_->read();
  std::vector<std::string> labels;
  for (const StoredRow& row : state_->roster.samples().store().rows) {
    if (row.record && row.key == row.owner->second.front()) labels.push_back(row.owner->first);
  }
  return labels;
}

bool Gallery::contains(const std::string& label) const {
  const auto lock = state_->read();
  return state_->roster.people().count(label) > 0;
}

LabelType Gallery::label_type() const {
  const auto lock = state_->read();
  return state_->label_type;
}

std::optional<Decision> Gallery::decision() const {
  const auto lock = state_->read();
  return state_->decision;
}

std::optional<Calibration> Gallery::calibration() const {
  const auto lock = state_->read();
  const Calibration* in_use = state_->calibration();
  return in_use ? std::optional(*in_use) : std::nullopt;
}

const Model& Gallery::model() const { return state_->model; }
Pooling Gallery::pooling() const { return state_->roster.pooling(); }

std::map<std::string, std::string> Gallery::notes() const {
  const auto lock = state_->read();
  return state_->notes;
}

void Gallery::set_note(const std::string& key, const std::string& value) {
  const auto lock = state_->write();
  state_->notes.insert_or_assign(key, value);
}

}  // namespace pvcore
