#include "pvcore/retrieval.hpp"

#include <map>
#include <unordered_map>

#include "base/checks.hpp"
#include "base/dispatch.hpp"
#include "evaluation/observed.hpp"
#include "gallery/neighbourhoods.hpp"
#include "model/score_matrix.hpp"
#include "pvcore/rerank.hpp"

namespace pvcore {
namespace {

constexpr Index kBandValues = Index{1} << 24;  // 128 MB of scores

void check_same_items(const RetrievalLabels& labels) {
  const Index n = labels.query_ids.size();
  require(labels.gallery_ids.size() == n, "leave_one_out needs the same items as queries and as ",
          "gallery, but there are ", n, " and ", labels.gallery_ids.size());
  for (Index i = 0; i < n; ++i) {
    require(labels.gallery_ids[i] < 0 || labels.gallery_ids[i] == labels.query_ids[i],
            "leave_one_out needs the same items as queries and as gallery, but their identities ",
            "differ in row ", i);
  }
}

void check_labels(const RetrievalLabels& labels, Index n_queries, Index n_gallery) {
  const auto check = [](Span<const Index> values, Index size, const char* name, const char* what) {
    require(values.size() == size, "there are ", size, what, ", but ", name, " has ", values.size(),
            " labels");
  };
  check(labels.query_ids, n_queries, "query_ids", " queries");
  check(labels.gallery_ids, n_gallery, "gallery_ids", " gallery items");
  if (labels.leave_one_out) check_same_items(labels);
  if (labels.query_cameras.empty() && labels.gallery_cameras.empty()) return;
  check(labels.query_cameras, n_queries, "query_cameras", " queries");
  check(labels.gallery_cameras, n_gallery, "gallery_cameras", " gallery items");
  if (n_queries == 0 || n_gallery == 0) return;
  const auto elsewhere = [&](Index camera) { return camera != labels.query_cameras[0]; };
  require(std::any_of(labels.query_cameras.begin(), labels.query_cameras.end(), elsewhere) ||
              std::any_of(labels.gallery_cameras.begin(), labels.gallery_cameras.end(), elsewhere),
          "all samples come from one camera, so every match would be ignored: omit cameras");
}

// How many of the descending `values` exceed `score`. It has no branch to mispredict.
Index count_above(const std::vector<double>& values, double score) {
  Index first = 0;
  for (Index size = length(values); size > 1; size -= size / 2) {
    first += values[first + size / 2 - 1] > score ? size / 2 : 0;
  }
  return first + (values[first] > score);
}

PVCORE_CLONES Index count_at_least(const double* scores, Index n, double bar) {
  Index count = 0;
  for (Index j = 0; j < n; ++j) count += scores[j] >= bar;
  return count;
}

// Adds to gaps[m] the rivals between match m and the match before. None is below the last match.
void tally(Span<const double> rivals, const std::vector<double>& matches,
           std::vector<Index>& gaps) {
  // A vectorised pass for each match beats a search for each rival, unless the matches are many.
  if (length(matches) > std::min<Index>(64, rivals.size())) {
    for (const double score : rivals) ++gaps[count_above(matches, score)];
    return;
  }
  Index before = 0;
  for (Index m = 0; m < length(matches); ++m) {
    const Index ahead = count_at_least(rivals.data(), rivals.size(), matches[m]);
    gaps[m] += ahead - before;
    before = ahead;
  }
}

// Ranks a query's true matches by counting the non-matches ahead of each, so no row is sorted.
class Ranker {
 public:
  explicit Ranker(const RetrievalLabels& labels)
      : labels_(labels), by_identity_(labels.gallery_ids.size()) {
    for (Index j = 0; j < length(by_identity_); ++j) by_identity_[j] = {labels.gallery_ids[j], j};
    std::sort(by_identity_.begin(), by_identity_.end());
  }

  // `own` is the item that is the query itself, or -1.
  template <class T>
  QueryOutcome rank(Index query, Index own, const T* scores) const {
    const std::vector<double> matches = match_scores(query, own, scores);
    if (matches.empty()) return {};
    const std::vector<Index> gaps = rivals_before(matches, labels_.query_ids[query], scores);
    QueryOutcome outcome{gaps[0], 0, 0};
    double rivals = 0, hits = 0;
    for (const Index gap : gaps) {
      rivals += static_cast<double>(gap);
      const double before = hits + rivals > 0 ? hits / (hits + rivals) : 1;
      ++hits;
      const double precision = hits / (hits + rivals);
      outcome.average_precision += precision;
      outcome.trapezoid_precision += (before + precision) / 2;
    }
    outcome.average_precision /= hits;
    outcome.trapezoid_precision /= hits;
    return outcome;
  }

 private:
  // Descending.
  template <class T>
  std::vector<double> match_scores(Index query, Index own, const T* scores) const {
    const Index identity = labels_.query_ids[query];
    std::vector<double> matches;
    auto item = std::lower_bound(by_identity_.begin(), by_identity_.end(), Item{identity, 0});
    for (; identity >= 0 && item != by_identity_.end() && item->first == identity; ++item) {
      if (item->second == own) continue;
      if (labels_.query_cameras.empty() ||
          labels_.query_cameras[query] != labels_.gallery_cameras[item->second]) {
        matches.push_back(scores[item->second]);
      }
    }
    std::sort(matches.begin(), matches.end(), std::greater<>());
    return matches;
  }

  // For each match, the non-matches that rank between it and the match before.
  template <class T>
  std::vector<Index> rivals_before(const std::vector<double>& matches, Index identity,
                                   const T* scores) const {
    constexpr Index kChunk = 512;
    std::vector<Index> gaps(matches.size());
    const Span<const Index> ids = labels_.gallery_ids;
    const double lowest = matches.back();
    double rivals[kChunk];
    for (Index first = 0; first < ids.size(); first += kChunk) {
      const Index end = std::min(first + kChunk, ids.size());
      Index count = 0;
      for (Index j = first; j < end; ++j) {
        rivals[count] = scores[j];
        count += Index{scores[j] >= lowest} & (ids[j] >= 0) & (ids[j] != identity);
      }
      tally({rivals, count}, matches, gaps);
    }
    return gaps;
  }

  using Item = std::pair<Index, Index>;  // identity, place in the gallery
  const RetrievalLabels& labels_;
  std::vector<Item> by_identity_;
};

bool has_nan(Samples row) {
  return row.floats() ? !all_within(row.floats(), row.cols(), static_cast<float>(kInfinity))
                      : !all_within(row.doubles(), row.cols(), kInfinity);
}

[[noreturn]] void fail_on_first_nan(Samples scores) {
  Index row = 0;
  while (row + 1 < scores.rows() && !has_nan(scores.row(row))) ++row;
  fail("scores has NaN in row ", row);
}

// An item's key is its row. A query's is its row after the items', unless it is one of them.
Neighbourhoods neighbourhoods_of(const Encoder& encoder, const Source& queries,
                                 const Source& gallery, const RetrievalLabels& labels,
                                 const Execution& execution) {
  auto rows =
      numbers_where(gallery.samples.rows(), [&](Index j) { return labels.gallery_ids[j] >= 0; });
  const SearchIndex items = index_of(encoder, gallery, rows, 0, execution);
  NeighbourLists neighbours = neighbours_within(items, execution);
  if (!labels.leave_one_out) {
    rows = first_numbers(queries.samples.rows());
    const SearchIndex asked = index_of(encoder, queries, rows, gallery.samples.rows(), execution);
    neighbours = neighbours_among(std::move(neighbours), items, asked, execution);
  }
  return {std::move(neighbours), items.size(), execution};
}

// Re-ranking finds a match through its person's other items, so most items must have one.
bool has_neighbours(const RetrievalLabels& labels) {
  std::unordered_map<Index, Index> counts;
  for (const Index identity : labels.gallery_ids) ++counts[identity];
  Index balance = 0;
  for (const auto& [identity, count] : counts) {
    if (identity >= 0) balance += count > (labels.leave_one_out ? 2 : 1) ? count : -count;
  }
  return balance > 0;
}

std::vector<QueryOutcome> rank_by_model(const Model& model, Samples queries, Samples gallery,
                                        RetrievalLabels labels, bool rerank,
                                        const Execution& execution) {
  const Source query_source{queries, "Q"}, gallery_source{gallery, "G"};
  query_source.require_width(model.n_features());
  gallery_source.require_width(model.n_features());
  check_labels(labels, queries.rows(), gallery.rows());
  const Index n = gallery.rows();
  std::vector<QueryOutcome> outcomes(queries.rows());
  if (outcomes.empty() || n == 0) return outcomes;

  const Repeats repeats = find_repeats(queries, gallery, labels);
  std::vector<Index> ids(labels.gallery_ids.begin(), labels.gallery_ids.end());
  for (Index j = 0; j < n; ++j) ids[j] = repeats.in_gallery[j] ? -1 : ids[j];
  labels.gallery_ids = ids;

  const Ranker ranker(labels);
  std::optional<Neighbourhoods> neighbourhoods;
  if (rerank && has_neighbours(labels)) {
    neighbourhoods =
        neighbourhoods_of(Encoder(model), query_source, gallery_source, labels, execution);
  }
  std::vector<std::vector<double>> scratch(thread_count(execution));
  for_each_query(model, queries, gallery, execution, [&](Index query, double* scores, int worker) {
    if (labels.leave_one_out && ids[query] < 0) return;  // it is junk or a repeat
    const Index key = labels.leave_one_out ? query : n + query;
    if (neighbourhoods) {
      for (const auto [bonus, item] : neighbourhoods->bonuses(key, scratch[worker]))
        scores[item] += bonus;
    }
    const Index own = labels.leave_one_out ? query : repeats.of_query[query];
    outcomes[query] = ranker.rank(query, own, scores);
  });
  return outcomes;
}

// A sample under its identity, in an order that puts equal ones side by side.
struct Labelled {
  Index identity;
  Samples sample;
  bool as_float;

  double value(Index k) const {
    if (sample.floats()) return sample.floats()[k];
    return as_float ? static_cast<float>(sample.doubles()[k]) : sample.doubles()[k];
  }

  bool operator<(const Labelled& other) const {
    if (identity != other.identity) return identity < other.identity;
    for (Index k = 0; k < sample.cols(); ++k) {
      if (value(k) != other.value(k)) return value(k) < other.value(k);
    }
    return false;
  }
};

}  // namespace

void for_each_query(const Model& model, Samples queries, Samples gallery,
                    const Execution& execution,
                    const std::function<void(Index, double*, int)>& visit) {
  const Source query_source{queries, "Q"}, gallery_source{gallery, "G"};
  gallery_source.require_width(model.n_features());
  const Index n = gallery.rows();
  if (n == 0) return;
  const Encoder encoder(model);
  const RowVec origin = origin_among(encoder, gallery_source, n, rows_from(0));
  PairForm items, band;
  encode_rows(encoder, gallery_source, n, rows_from(0), {false, &origin}, items, execution);

  const Blocks bands(queries.rows(), std::max<Index>(16, kBandValues / (n + 2 * encoder.width())));
  Buffer<double> storage;
  for (Index b = 0; b < bands.count(); ++b) {
    const Range rows = bands[b];
    encode_rows(encoder, query_source, rows.count, rows_from(rows.first), {true, &origin}, band,
                execution);
    MatMap scores(storage.reserve(rows.count * n), rows.count, n);
    fill_scores(encoder, band, items, scores, execution);
    parallel_blocks(rows.count, items_per_task(n), execution, [&](Range some, int worker) {
      for (Index i = some.first; i < some.end(); ++i) visit(rows.first + i, &scores(i, 0), worker);
    });
  }
}

Repeats find_repeats(Samples queries, Samples gallery, const RetrievalLabels& labels) {
  check_labels(labels, queries.rows(), gallery.rows());
  check_samples(queries, gallery.cols(), "Q");
  check_values(gallery, "G");
  const bool as_float = queries.floats() || gallery.floats();
  Repeats repeats{std::vector<bool>(gallery.rows()), std::vector<Index>(queries.rows(), -1)};
  std::map<Labelled, Index> firsts;
  for (Index j = 0; j < gallery.rows(); ++j) {
    const Labelled item{labels.gallery_ids[j], gallery.row(j), as_float};
    if (item.identity >= 0) repeats.in_gallery[j] = !firsts.emplace(item, j).second;
    repeats.count += repeats.in_gallery[j];
  }
  for (Index i = 0; i < queries.rows(); ++i) {
    const auto found = firsts.find({labels.query_ids[i], queries.row(i), as_float});
    if (found == firsts.end()) continue;
    const Index j = repeats.of_query[i] = found->second;
    repeats.count +=
        !labels.leave_one_out &&
        (labels.query_cameras.empty() || labels.query_cameras[i] != labels.gallery_cameras[j]);
  }
  return repeats;
}

std::vector<QueryOutcome> rank_queries(Samples scores, const RetrievalLabels& labels,
                                       const Execution& execution) {
  check_labels(labels, scores.rows(), scores.cols());
  const Ranker ranker(labels);
  std::vector<QueryOutcome> outcomes(scores.rows());
  parallel_each(scores.rows(), items_per_task(scores.cols()), execution, [&](Index i) {
    const Samples row = scores.row(i);
    if (has_nan(row)) fail_on_first_nan(scores);
    const Index own = labels.leave_one_out ? i : -1;
    outcomes[i] =
        row.floats() ? ranker.rank(i, own, row.floats()) : ranker.rank(i, own, row.doubles());
  });
  return outcomes;
}

std::vector<QueryOutcome> rank_queries(const Model& model, Samples queries, Samples gallery,
                                       const RetrievalLabels& labels, const Execution& execution) {
  return rank_by_model(model, queries, gallery, labels, false, execution);
}

std::vector<QueryOutcome> rank_queries_reranked(const Model& model, Samples queries,
                                                Samples gallery, const RetrievalLabels& labels,
                                                const Execution& execution) {
  return rank_by_model(model, queries, gallery, labels, true, execution);
}

}  // namespace pvcore
