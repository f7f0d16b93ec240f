#include "io/replaced_gallery.hpp"

#include "gallery/live_state.hpp"

namespace pvcore {
namespace {

/// Under one model their encodings show it, even if only those were kept; under two, the samples.
bool is_same_sample(const GalleryState& first, const GalleryState& second, Index id) {
  const StoredRow &a = first.roster.samples().at(id), &b = second.roster.samples().at(id);
  if (a.print().matches(b.print())) return true;
  std::vector<double> x(a.n_values(first.encoder)), y(b.n_values(second.encoder));
  a.get_values(first.encoder, x.data()), b.get_values(second.encoder, y.data());
  return x == y;
}

/// Ids are never reused. So if the two agree on the sample of every id that both hold, and `later`
/// has given out all the ids of `earlier`, then it lacks only what was removed from it. Most of
/// their labels must agree too: the others were renamed.
bool is_earlier_state(const GalleryState& earlier, const GalleryState& later) {
  if (earlier.next_id > later.next_id) return false;
  const std::vector<Index> later_ids = later.roster.samples().keys();
  Index balance = 0;
  for (const Index id : earlier.roster.samples().keys()) {
    if (!std::binary_search(later_ids.begin(), later_ids.end(), id)) continue;
    if (!is_same_sample(earlier, later, id)) return false;
    balance += earlier.roster.owner(id).first == later.roster.owner(id).first ? 1 : -1;
  }
  return balance > 0;
}

}  // namespace

std::vector<std::string> people_lost(const Gallery& stored_gallery, const Gallery& fresh_gallery) {
  const GalleryState &stored = stored_gallery.state(), &fresh = fresh_gallery.state();
  if (is_earlier_state(stored, fresh)) return {};
  std::map<std::string, Index> n_missing;
  for (const auto& [label, ids] : stored.roster.people()) n_missing[label] = length(ids);
  // Samples without labels go by their ids, which say nothing of who they are in another gallery.
  if (stored.label_type != LabelType::kUndecided && fresh.label_type != LabelType::kUndecided) {
    for (const auto& [label, ids] : fresh.roster.people()) n_missing[label] -= length(ids);
  }
  std::vector<std::string> lost;
  for (const auto& [label, count] : n_missing) {
    if (count > 0) lost.push_back(label);
  }
  return lost;
}

}  // namespace pvcore
