// Enrolment and search.
#include "pvcore/gallery.hpp"

#include <numeric>

#include "base/checks.hpp"
#include "gallery/live_state.hpp"
#include "gallery/search.hpp"

namespace pvcore {
namespace {

std::vector<std::string> labels_from_ids(const std::vector<Index>& ids, const Roster& roster) {
  std::vector<std::string> labels;
  for (const Index id : ids) {
    labels.push_back(std::to_string(id));
    require(roster.people().count(labels.back()) == 0, "a sample without a label takes its id, ",
            id, ", but someone is enrolled with that label: give labels");
  }
  return labels;
}

}  // namespace

Gallery::Gallery(const Model& model, Pooling pooling, std::map<std::string, std::string> notes)
    : Gallery(std::make_unique<GalleryState>(model, pooling, std::move(notes))) {}

Gallery::Gallery(std::unique_ptr<GalleryState> state) : state_(std::move(state)) {
  require(pooling() == Pooling::kMax || pooling() == Pooling::kMean, "the pooling is unknown");
}

Gallery::Gallery(Gallery&&) noexcept = default;
Gallery& Gallery::operator=(Gallery&&) noexcept = default;
Gallery::~Gallery() = default;

std::vector<Index> Gallery::add(Samples samples, const std::vector<std::string>& labels,
                                const Execution& execution) {
  const Source source{samples, "X"};
  source.require_width(model().n_features());
  require(labels.empty() || length(labels) == samples.rows(), "X has ", samples.rows(),
          " samples, but there are ", labels.size(), " labels");
  const auto fill = [&](Range rows, MatRef z, double* self, Workspace& workspace) {
    state_->encoder.map(workspace.load(source, rows.count, rows_from(rows.first)), z, workspace);
    state_->encoder.fill_self(z, self, workspace);
  };

  const auto lock = state_->write();
  std::vector<Index> ids(samples.rows());
  std::iota(ids.begin(), ids.end(), state_->next_id);
  Roster& roster = state_->roster;
  roster.add(ids, labels.empty() ? labels_from_ids(ids, roster) : labels, fill, execution);
  state_->next_id += samples.rows();
  return ids;
}

void Gallery::remove_ids(Span<const Index> ids) {
  const auto lock = state_->write();
  state_->roster.remove({ids.begin(), ids.end()});
}

void Gallery::remove_labels(const std::vector<std::string>& labels) {
  std::vector<std::string> distinct = labels;
  std::sort(distinct.begin(), distinct.end());
  distinct.erase(std::unique(distinct.begin(), distinct.end()), distinct.end());
  const auto lock = state_->write();
  std::vector<Index> ids;
  for (const std::string& label : distinct) {
    const std::vector<Index>& own = state_->roster.person(label).second;
    ids.insert(ids.end(), own.begin(), own.end());
  }
  state_->roster.remove(std::move(ids));
}

Index Gallery::size() const {
  const auto lock = state_->read();
  return state_->roster.samples().size();
}

std::vector<Index> Gallery::ids() const {
  const auto lock = state_->read();
  std::vector<Index> ids = state_->roster.samples().keys();
  std::sort(ids.begin(), ids.end());
  return ids;
}

std::vector<std::string> Gallery::labels_of(Span<const Index> ids) const {
  const auto lock = state_->read();
  std::vector<std::string> labels;
  for (const Index id : ids) labels.push_back(state_->roster.owner(id).first);
  return labels;
}

const Model& Gallery::model() const { return state_->model; }
Pooling Gallery::pooling() const { return state_->roster.pooling(); }

std::map<std::string, std::string> Gallery::notes() const {
  const auto lock = state_->read();
  return state_->notes;
}

void Gallery::set_note(const std::string& key, const std::string& value) {
  const auto lock = state_->write();
  state_->notes[key] = value;
}

SearchResult Gallery::search(Samples queries, Index k, const Execution& execution) const {
  const auto lock = state_->read();
  return best_entries(state_->roster.samples(), {queries, "Q"}, k, execution);
}

std::vector<Candidate> Gallery::best_people(Samples queries, const Execution& execution) const {
  const auto lock = state_->read();
  const SearchResult best = best_entries(state_->roster.pooled(), {queries, "Q"}, 1, execution);
  std::vector<Candidate> candidates;
  for (Index i = 0; i < length(best.ids); ++i) {
    candidates.push_back({state_->roster.owner(best.ids[i]).first, best.scores[i]});
  }
  return candidates;
}

}  // namespace pvcore
