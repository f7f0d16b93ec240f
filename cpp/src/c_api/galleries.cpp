// Galleries, for C.
#include <limits>
#include <new>

#include "c_api/boundary.hpp"
#include "pvcore/io.hpp"

struct pvcore_gallery {
  pvcore::Gallery gallery;
};

namespace pvcore::c_api {
namespace {

constexpr Index kMaxMatches = Index{1} << 48;  // so that their size in bytes cannot overflow

struct Match {
  std::optional<std::string> label = {};
  Index id = -1;
  double score = -std::numeric_limits<double>::infinity();
};

/// One block of memory, in which the labels follow the matches.
pvcore_match* packed(const std::vector<Match>& matches) {
  std::size_t size = matches.size() * sizeof(pvcore_match);
  for (const Match& match : matches) size += match.label ? match.label->size() + 1 : 0;
  auto* const block = static_cast<pvcore_match*>(::operator new(size));
  char* text = reinterpret_cast<char*>(block + matches.size());
  for (Index k = 0; k < length(matches); ++k) {
    const auto& [label, id, score] = matches[k];
    new (block + k) pvcore_match{label ? text : nullptr, id, score};
    if (label) text = std::copy_n(label->c_str(), label->size() + 1, text);
  }
  return block;
}

std::vector<Match> best_samples(const Gallery& gallery, Samples queries, Index k,
                                const Execution& execution) {
  for (;;) {
    const SearchResult found = gallery.search(queries, k, execution);
    std::vector<std::string> labels;
    try {
      labels = gallery.labels_of(found.ids);
    } catch (const std::invalid_argument&) {
      continue;  // Another thread has removed one of them since.
    }
    require(queries.rows() <= kMaxMatches / k, "k = ", k, " asks for too many matches");
    std::vector<Match> matches(queries.rows() * k);
    for (Index at = 0; at < length(labels); ++at) {
      matches[at / found.k * k + at % found.k] = {labels[at], found.ids[at], found.scores[at]};
    }
    return matches;
  }
}

std::vector<std::string> labels_if_any(const char* const* labels, Samples samples) {
  return texts_from(labels, labels ? samples.rows() : 0, "labels");
}

}  // namespace
}  // namespace pvcore::c_api

using namespace pvcore;
using namespace pvcore::c_api;

pvcore_status pvcore_gallery_create(const pvcore_model* model, int32_t pooling,
                                    pvcore_gallery** gallery) {
  return guarded([&] {
    pvcore_gallery*& out = emptied(gallery, "gallery");
    constexpr Pooling kPoolings[] = {Pooling::kMax, Pooling::kMean, Pooling::kTemplate};
    require(pooling >= PVCORE_POOL_MAX && pooling <= PVCORE_POOL_TEMPLATE,
            "pooling must be one of PVCORE_POOL_MAX, _MEAN and _TEMPLATE, not ", pooling);
    out = new pvcore_gallery{Gallery(given(model, "model").model, kPoolings[pooling])};
  });
}

pvcore_status pvcore_gallery_load(const char* path, pvcore_gallery** gallery) {
  return guarded([&] {
    pvcore_gallery*& out = emptied(gallery, "gallery");
    out = new pvcore_gallery{load_gallery(path_from(path))};
  });
}

pvcore_status pvcore_gallery_save(const pvcore_gallery* gallery, const char* path) {
  return guarded([&] { save(given(gallery, "gallery").gallery, path_from(path)); });
}

void pvcore_gallery_free(pvcore_gallery* gallery) { delete gallery; }

pvcore_status pvcore_gallery_size(const pvcore_gallery* gallery, int64_t* n_samples) {
  return guarded([&] { given(n_samples, "n_samples") = given(gallery, "gallery").gallery.size(); });
}

pvcore_status pvcore_gallery_add(pvcore_gallery* gallery, pvcore_samples samples,
                                 const char* const* labels, const pvcore_options* options,
                                 int64_t* ids) {
  return guarded([&] {
    Gallery& own = given(gallery, "gallery").gallery;
    const Samples table = samples_from(samples, "samples");
    std::vector<InputProblem> problems;
    const std::vector<Index> found =
        own.add(table, labels_if_any(labels, table), Settings(options).execution, {}, &problems);
    warn(problems, "samples");
    if (ids) std::copy(found.begin(), found.end(), ids);
  });
}

pvcore_status pvcore_gallery_remove(pvcore_gallery* gallery, const char* const* labels,
                                    int64_t count) {
  return guarded([&] {
    given(gallery, "gallery").gallery.remove_labels(texts_from(labels, count, "labels"));
  });
}

pvcore_status pvcore_gallery_remove_ids(pvcore_gallery* gallery, const int64_t* ids,
                                        int64_t count) {
  return guarded([&] { given(gallery, "gallery").gallery.remove_ids(array(ids, count, "ids")); });
}

pvcore_status pvcore_gallery_calibrate(pvcore_gallery* gallery, pvcore_samples probes,
                                       const char* const* labels, const pvcore_options* options) {
  return guarded([&] {
    Gallery& own = given(gallery, "gallery").gallery;
    const Samples table = samples_from(probes, "probes");
    const Settings settings(options);
    std::vector<InputProblem> problems;
    const Decision decision =
        own.calibrate(table, labels_if_any(labels, table), settings.cut.rate, settings.execution,
                      settings.target.confidence, &problems);
    warn(problems, "probes");
    warn_of_rate(decision.calibration);
  });
}

pvcore_status pvcore_gallery_search(const pvcore_gallery* gallery, pvcore_samples queries,
                                    int64_t k, const pvcore_options* options,
                                    pvcore_match** matches) {
  return guarded([&] {
    pvcore_match*& out = emptied(matches, "matches");
    require(k > 0, "k must be positive, not ", k);
    out = packed(best_samples(given(gallery, "gallery").gallery, samples_from(queries, "queries"),
                              k, Settings(options).execution));
  });
}

pvcore_status pvcore_gallery_identify(const pvcore_gallery* gallery, pvcore_samples queries,
                                      const pvcore_options* options, pvcore_match** matches) {
  return guarded([&] {
    pvcore_match*& out = emptied(matches, "matches");
    const Gallery& own = given(gallery, "gallery").gallery;
    const Settings settings(options);
    const Identities found =
        own.identify(samples_from(queries, "queries"), settings.cut, settings.execution);
    warn(found.problems, "queries");
    warn_if_no_threshold(found.threshold);
    std::vector<Match> people;
    for (Index i = 0; i < queries.rows; ++i)
      people.push_back({found.labels[i], -1, found.scores[i]});
    out = packed(people);
  });
}

void pvcore_matches_free(pvcore_match* matches) { ::operator delete(matches); }

pvcore_status pvcore_gallery_verify(const pvcore_gallery* gallery, pvcore_samples queries,
                                    const char* const* claims, const pvcore_options* options,
                                    pvcore_verdict* verdicts) {
  return guarded([&] {
    const Gallery& own = given(gallery, "gallery").gallery;
    const Samples table = samples_from(queries, "queries");
    const Span<pvcore_verdict> out = array(verdicts, table.rows(), "verdicts");
    const Settings settings(options);
    const Verdicts found = own.verify(table, texts_from(claims, table.rows(), "claims"),
                                      settings.cut, settings.execution);
    write_verdicts(found, own.calibration(), "queries", out);
  });
}
