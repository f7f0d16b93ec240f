// A gallery's changes happen wholly or not at all.
#include "support/out_of_memory.hpp"
#include "support/testing.hpp"

namespace {

constexpr Pooling kPoolings[] = {Pooling::kMax, Pooling::kMean, Pooling::kTemplate};

/// Too long to be held within a std::string, so that copying one allocates.
std::vector<std::string> long_names(Index count, Index n_people) {
  std::vector<std::string> names;
  for (Index i = 0; i < count; ++i) {
    names.push_back("a person with a long name, " + std::to_string(i % n_people));
  }
  return names;
}

/// Its contents, and its answers, which come from the indexes that a file does not hold.
auto snapshot(const Gallery& gallery) {
  const Matrix queries = full_model_samples(2, 99);
  const SearchResult found = gallery.search(queries, 5, on_threads(1));
  std::vector<std::pair<std::string, double>> people;
  for (const Candidate& best : gallery.best_people(queries, 3, on_threads(1))) {
    people.emplace_back(best.label, best.score);
  }
  return std::tuple(to_bytes(gallery), found.ids, found.scores, people);
}

/// Lets each allocation of the change be the first to fail, in a gallery fresh from `bytes`.
void check_whole_or_nothing(const std::string& bytes, const std::function<void(Gallery&)>& change) {
  Gallery changed = std::get<Gallery>(from_bytes(bytes));
  const auto before = snapshot(changed);
  change(changed);
  const auto after = snapshot(changed);
  REQUIRE(bool(before != after));
  long n = 0, n_wrong = 0;
  for (bool failed = true; failed; ++n) {
    Gallery gallery = std::get<Gallery>(from_bytes(bytes));
    failed = runs_out_of_memory(n, [&] { change(gallery); });
    if (failed) {
      n_wrong += snapshot(gallery) != before;
      change(gallery);
    }
    n_wrong += snapshot(gallery) != after;
  }
  CHECK(n > 3);
  CHECK(n_wrong == 0);
}

}  // namespace

TEST_CASE("a change that runs out of memory changes nothing") {
  const Model model(kWidth, {Term{{Centre{Values(kWidth, 1)}}, Distance{}, 1}});
  Matrix more = full_model_samples(6, 1);
  std::fill_n(&more(4, 0), kWidth, 0.0);  // a blank sample
  for (const Pooling pooling : kPoolings) {
    for (const Index size : {0, 5, 93}) {  // Only the last keeps its frame through a change.
      if (size > 5 && pooling != Pooling::kMean) continue;
      Gallery gallery(model, pooling, {}, LabelType::kUndecided);
      gallery.add(full_model_samples(size, 0), long_names(size, 3));
      const std::vector<std::string> labels = long_names(6, 5);
      const Enrolment enrolment{long_names(6, 2)};
      check_whole_or_nothing(to_bytes(gallery),
                             [&](Gallery& g) { g.add(more, labels, on_threads(1), enrolment); });

      gallery.add(more, labels, {}, enrolment);
      const std::vector<Index> ids{0, 2, size + 4};
      const std::vector<std::string> leaving = long_names(1, 1);
      check_whole_or_nothing(to_bytes(gallery), [&](Gallery& g) { g.remove_ids(ids); });
      check_whole_or_nothing(to_bytes(gallery), [&](Gallery& g) { g.remove_labels(leaving); });
      check_whole_or_nothing(to_bytes(gallery),
                             [&](Gallery& g) { g.rename(labels[1], labels[0]); });
    }
  }
}

TEST_CASE("loading that runs out of memory throws, and leaks nothing") {
  Gallery templates(full_model(), Pooling::kTemplate);
  templates.add(full_model_samples(3, 0), long_names(3, 2), {}, {long_names(3, 3), {1, 2, 3}});
  for (const std::string& bytes : {to_bytes(full_gallery()), to_bytes(templates)}) {
    std::optional<Stored> loaded;
    long n = 0;
    while (runs_out_of_memory(n, [&] { loaded = from_bytes(bytes); })) ++n;
    CHECK(n > 50);
    CHECK(to_bytes(std::get<Gallery>(*loaded)) == bytes);
  }
}

TEST_CASE("a search's poll may read the gallery, but not change it") {
  Gallery gallery(euclidean_model(1));
  gallery.add(Values{0});
  Execution reading, changing;
  Index seen = 0;
  reading.poll = [&] { seen = gallery.search(Values{1}, 1).k; };
  gallery.search(Values{1}, 1, reading);
  CHECK(seen == 1);
  changing.poll = [&] { gallery.add(Values{2}); };
  CHECK_THROWS_AS(gallery.search(Values{1}, 1, changing), std::runtime_error);
  CHECK(gallery.add(Values{3})[0] == 1);
}

TEST_CASE("the first labels decide their type") {
  const Values x{0};
  Gallery gallery(euclidean_model(1), Pooling::kMax, {}, LabelType::kUndecided);
  gallery.add(x);
  CHECK_REFUSED("row 0", gallery.add(Values{kNaN}, {"ann"}));
  CHECK(gallery.label_type() == LabelType::kUndecided);
  gallery.add(x, {"-7"}, {}, {{}, {}, LabelType::kIntegers});
  for (const char* label : {"ann", "", "-", "-0", "07", "+7", "7.0"}) {
    CHECK_REFUSED("labels are integers", gallery.add(x, {label}));
  }
  CHECK_REFUSED("labels are strings", gallery.add(x, {"8"}, {}, {{}, {}, LabelType::kStrings}));
  gallery.add(x, {"123456789012345678901234567890"});
  CHECK(std::get<Gallery>(from_bytes(to_bytes(gallery))).label_type() == LabelType::kIntegers);
  CHECK(gallery.people().size() == 3);
}
