// A gallery's search, re-ranked.

#include "gallery/neighbourhoods.hpp"
#include "gallery/pooled_score.hpp"
#include "gallery/ranking.hpp"

namespace pvcore {
namespace {

// Ids are never reused, so the lists hold for as long as the ids are the same.
NeighbourLists enrolled_neighbours(const GalleryState& state, const Execution& execution) {
  std::shared_ptr<const NeighbourLists> known = std::atomic_load(&state.neighbours);
  if (!known || known->keys != state.roster.samples().keys()) {
    known = std::make_shared<NeighbourLists>(neighbours_within(state.roster.samples(), execution));
    std::atomic_store(&state.neighbours, known);
  }
  return *known;
}

// Re-ranking finds a match through its person's other samples, and only does harm where the labels
// show that most have none. Samples that were enrolled without labels go by their ids.
bool labels_show_single_samples(const GalleryState& state) {
  const auto& people = state.roster.people();
  const Index n = state.roster.samples().size();
  if (state.label_type == LabelType::kUndecided || 2 * static_cast<Index>(people.size()) < n)
    return false;
  Index n_single = 0;
  for (const auto& [label, ids] : people) {
    n_single += ids.size() == 1 &&
                (state.label_type == LabelType::kIntegers || label != std::to_string(ids.front()));
  }
  return 2 * n_single >= n;
}

}  // namespace

// No bonus is negative, so the best k are among the plain best k and the items with a bonus.
void rerank(const GalleryState& state, Samples queries, const Excluded& is_excluded,
            SearchResult& result, const Execution& execution) {
  if (result.ids.empty() || labels_show_single_samples(state)) return;

  const Encoder& encoder = state.encoder;
  const SearchIndex& items = state.roster.samples();
  const SearchIndex asked =
      index_of(encoder, {queries, "Q"}, first_numbers(queries.rows()), state.next_id, execution);
  const Neighbourhoods neighbourhoods(
      neighbours_among(enrolled_neighbours(state, execution), items, asked, execution),
      items.size(), execution);

  std::vector<std::vector<double>> scratch(thread_count(execution));
  parallel_for(queries.rows(), execution, [&](Index i, int worker) {
    const Index key = state.next_id + i;
    const PairForm query = as_queries(encoder, asked.entries({&key, 1}));
    MapScratch maps;
    double* scores = &result.scores[i * result.k];
    Index* ids = &result.ids[i * result.k];

    std::unordered_map<Index, double> candidates;
    for (const auto [bonus, id] : neighbourhoods.bonuses(key, scratch[worker])) {
      if (is_excluded && is_excluded(i, items.at(id))) continue;
      candidates[id] =
          bonus + encoder.score(query_at(query, 0), items.entry(items.row_of(id), maps));
    }
    for (Index j = 0; j < result.k && ids[j] >= 0; ++j) candidates.emplace(ids[j], scores[j]);
    TopK best(result.k);
    for (const auto [id, score] : candidates) best.offer(score, id);
    for (const Ranked& item : best.sorted()) {
      *scores++ = item.value;
      *ids++ = item.key;
    }
  });
}

}  // namespace pvcore
