// The best samples, and the best people, for each query.
#include "gallery/ranking.hpp"

#include <unordered_set>

#include "base/checks.hpp"
#include "pvcore/input_checks.hpp"
#include "pvcore/retrieval.hpp"

namespace pvcore {
namespace {

/// How much deeper to search again, for a query whose best entries show too few people.
constexpr Index kDeepening = 4;
/// Entries found for one batch of queries, of which only the people are kept: 64 MB.
constexpr Index kMaxFound = 1 << 22;

/// The first k people among the entries found for a query, or as many as there are.
std::vector<Candidate> first_people(const Roster& roster, const SearchResult& found, Index query,
                                    Index k) {
  std::vector<Candidate> people;
  std::unordered_set<const Roster::Person*> seen;
  for (Index at = query * found.k; at < (query + 1) * found.k && length(people) < k; ++at) {
    if (found.ids[at] < 0) break;
    const Roster::Person& person = roster.owner(found.ids[at]);
    if (seen.insert(&person).second) people.push_back({person.first, found.scores[at]});
  }
  return people;
}

/// Those who have no sample of that standing, in the order of their first ids.
std::vector<Candidate> people_below(Standing least, const Roster& roster) {
  std::vector<Candidate> people;
  for (const Index id : roster.doubtful_ids()) {
    const Roster::Person& person = roster.owner(id);
    if (id == person.second.front() && roster.standing(person) < least) {
      people.push_back({person.first, -kInfinity});
    }
  }
  return people;
}

/// Appends the best k people for each query.
void add_best_people(const Roster& roster, Samples queries, Index k, Index depth, Standing least,
                     std::vector<Candidate>& out, const Execution& execution) {
  const std::vector<Candidate> last = people_below(least, roster);
  const Index n_wanted = std::min(k, length(roster.people()) - length(last));
  Excluded is_left_out;
  if (!roster.doubtful_ids().empty()) {
    is_left_out = [&](Index, const StoredRow& entry) { return !roster.stands(entry, least); };
  }
  const auto search = [&](Samples some, Index n_entries) {
    return best_entries(roster.pooled(), {some, "Q"}, n_entries, execution, is_left_out);
  };
  const SearchResult found = search(queries, depth);
  for (Index i = 0; i < queries.rows(); ++i) {
    std::vector<Candidate> people = first_people(roster, found, i, n_wanted);
    for (Index deeper = depth; length(people) < n_wanted;) {
      deeper *= kDeepening;
      people = first_people(roster, search(queries.row(i), deeper), 0, n_wanted);
    }
    if (is_zero_row(queries, i)) {
      for (Candidate& person : people) person.score = -kInfinity;
    }
    out.insert(out.end(), people.begin(), people.end());
    out.insert(out.end(), last.begin(), last.begin() + (k - n_wanted));
  }
}

/// Only a camera that nobody was enrolled with can be misspelt, so the pass seldom goes far.
void check_cameras(const Roster& roster, const std::vector<std::string>& cameras) {
  const std::set<std::string> asked(cameras.begin(), cameras.end());
  std::set<std::string> enrolled;
  std::size_t n_known = 0;
  bool has_camera = false;
  for (const StoredRow& row : roster.samples().store().rows) {
    if (has_camera && n_known == asked.size()) break;
    if (!row.record) continue;
    has_camera |= row.camera != 0;
    const auto [camera, is_new] = enrolled.insert(roster.camera_of(row));
    if (is_new) n_known += asked.count(*camera);
  }
  require(enrolled.empty() || has_camera,
          "the queries have cameras, but no sample was enrolled with one");
  check_camera_names(asked, enrolled);
}

}  // namespace

SearchResult Gallery::search(Samples queries, Index k, const Execution& execution,
                             const SearchOptions& options) const {
  const auto lock = state_->read();
  const Roster& roster = state_->roster;
  Excluded has_own_camera;
  if (const auto& cameras = options.cameras) {
    require(length(*cameras) == queries.rows(), "Q has ", queries.rows(),
            " samples, but there are ", cameras->size(), " cameras");
    check_cameras(roster, *cameras);
    has_own_camera = [&](Index query, const StoredRow& entry) {
      return entry.camera != 0 && roster.camera_of(entry) == (*options.cameras)[query];
    };
  }
  SearchResult result =
      best_entries(roster.samples(), {queries, "Q"}, k, execution, has_own_camera);
  if (options.rerank) rerank(*state_, queries, has_own_camera, result, execution);
  return result;
}

std::vector<Candidate> best_people_of(const Roster& roster, Samples queries, Index k,
                                      Standing least, const Execution& execution) {
  const Index n_people = length(roster.people());
  k = std::min(k, n_people);
  // Deep enough if the first k - 1 people have no more entries than the average.
  const Index depth = n_people ? (k - 1) * ceil_div(roster.pooled().size(), n_people) + 1 : 1;
  const Blocks batches(queries.rows(), ceil_div(kMaxFound, depth));
  std::vector<Candidate> best;
  for (Index b = 0; b < batches.count(); ++b) {
    add_best_people(roster, queries.middle_rows(batches[b].first, batches[b].count), k, depth,
                    least, best, execution);
  }
  return best;
}

std::vector<Candidate> Gallery::best_people(Samples queries, Index k,
                                            const Execution& execution) const {
  require(k > 0, "k must be at least 1, not ", k);
  check_samples(queries, model().n_features(), "Q");
  const auto lock = state_->read();
  return best_people_of(state_->roster, queries, k, Standing::kUnvouched, execution);
}

}  // namespace pvcore
