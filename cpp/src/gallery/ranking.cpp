// The best samples, and the best people, for each query.
#include <unordered_set>

#include "base/checks.hpp"
#include "gallery/live_state.hpp"
#include "gallery/search.hpp"

namespace pvcore {
namespace {

/// How much deeper to search again, for a query whose best entries show too few people.
constexpr Index kDeepening = 4;

/// The first k people among the entries found for a query, or as many as there are.
std::vector<Candidate> first_people(const Roster& roster, const SearchResult& found, Index query,
                                    Index k) {
  std::vector<Candidate> people;
  std::unordered_set<const Roster::Person*> seen;
  for (Index at = query * found.k; at < (query + 1) * found.k && length(people) < k; ++at) {
    const Roster::Person& person = roster.owner(found.ids[at]);
    if (seen.insert(&person).second) people.push_back({person.first, found.scores[at]});
  }
  return people;
}

}  // namespace

SearchResult Gallery::search(Samples queries, Index k, const Execution& execution) const {
  const auto lock = state_->read();
  return best_entries(state_->roster.samples(), {queries, "Q"}, k, execution);
}

SearchResult Gallery::search_other_cameras(Samples queries, const std::vector<std::string>& cameras,
                                           Index k, const Execution& execution) const {
  require(length(cameras) == queries.rows(), "Q has ", queries.rows(), " samples, but there are ",
          cameras.size(), " cameras");
  const auto lock = state_->read();
  const Roster& roster = state_->roster;
  const std::vector<Index>& ids = roster.samples().keys();
  const auto has_camera = [&](Index id) { return !roster.details(id).camera.empty(); };
  require(ids.empty() || std::any_of(ids.begin(), ids.end(), has_camera),
          "the queries have cameras, but no sample was enrolled with one");
  const auto same_camera = [&](Index query, Index id) {
    return !cameras[query].empty() && roster.details(id).camera == cameras[query];
  };
  return best_entries(roster.samples(), {queries, "Q"}, k, execution, same_camera);
}

SearchResult Gallery::neighbours(Index k, const Execution& execution) const {
  const auto lock = state_->read();
  return best_neighbours(state_->roster.samples(), ids(), k, execution);
}

Ranking Gallery::rank_people(Samples queries, Index k, const Execution& execution) const {
  require(k > 0, "k must be at least 1, not ", k);
  const auto lock = state_->read();
  const Roster& roster = state_->roster;
  const SearchIndex& index = roster.pooled();
  const Index n_people = length(roster.people());
  Ranking ranking{std::min(k, n_people)};
  // Deep enough if the first k - 1 people have no more entries than the average.
  const Index depth = n_people ? (ranking.k - 1) * ceil_div(index.size(), n_people) + 1 : 1;
  const SearchResult found = best_entries(index, {queries, "Q"}, depth, execution);
  for (Index i = 0; i < queries.rows(); ++i) {
    std::vector<Candidate> people = first_people(roster, found, i, ranking.k);
    for (Index deeper = depth; length(people) < ranking.k;) {
      deeper *= kDeepening;
      const SearchResult more = best_entries(index, {queries.row(i), "Q"}, deeper, execution);
      people = first_people(roster, more, 0, ranking.k);
    }
    ranking.candidates.insert(ranking.candidates.end(), people.begin(), people.end());
  }
  return ranking;
}

std::vector<Candidate> Gallery::best_people(Samples queries, const Execution& execution) const {
  return rank_people(queries, 1, execution).candidates;
}

}  // namespace pvcore
