// Threads that share a gallery. tests/races builds this file again, under ThreadSanitizer.
#include <atomic>

#include "support/folder.hpp"
#include "support/testing.hpp"

namespace {

/// Repeats each call on a thread of its own, until all have had `n_rounds`. Counts false results.
int count_wrong_answers(const std::vector<std::function<bool()>>& calls, int n_rounds) {
  const int n_threads = static_cast<int>(calls.size());
  // Relaxed, because an order between the threads would hide races from the sanitizer.
  constexpr auto kRelaxed = std::memory_order_relaxed;
  std::atomic<int> n_unfinished = n_threads, n_wrong = 0;
  concurrently(n_threads, [&](int thread) {
    for (int round = 1; n_unfinished.load(kRelaxed) > 0; ++round) {
      if (!calls[thread]()) n_wrong.fetch_add(1, kRelaxed);
      if (round == n_rounds) n_unfinished.fetch_sub(1, kRelaxed);
      std::this_thread::sleep_for(std::chrono::milliseconds(2));  // for the slower calls' sake
    }
  });
  return n_wrong;
}

}  // namespace

TEST_CASE_FIXTURE(Folder, "threads use every part of a gallery while it changes") {
  // Each visit fills a group of codes and starts another. The last rows are not remembered.
  constexpr Index kFeatures = 32, kResidents = 535, kVisitors = 12;
  const Matrix residents = pattern(kResidents, kFeatures, 0);
  const Matrix visitors = pattern(kVisitors, kFeatures, 1),
               strangers = People(40, 1, kFeatures, 2).samples;
  const Values ann(kFeatures, 5);
  std::vector<std::string> names;
  for (Index i = 0; i < kResidents; ++i) names.push_back("resident " + std::to_string(i % 20));
  const std::vector<std::string> guests(kVisitors, "guest");
  const Enrolment visit{std::vector<std::string>(kVisitors, "gate")};
  Model model = euclidean_model(kFeatures);
  model.calibration = full_model().calibration;
  const Execution team = on_threads(2);

  for (const Pooling pooling : {Pooling::kMax, Pooling::kMean, Pooling::kTemplate}) {
    std::filesystem::remove(file);  // The last gallery may have been saved with its visitor.
    Gallery gallery(model, pooling);
    gallery.add(ann, {"ann"}, {}, {{"hall"}});
    gallery.add(residents, names, team);
    const auto is_whole = [&](std::size_t size) {
      return size == 1 + kResidents || size == 1 + kResidents + kVisitors;
    };
    const std::vector<std::function<bool()>> calls{
        [&] {
          gallery.remove_ids(gallery.add(visitors, guests, team, visit));
          gallery.add(visitors, guests, team, visit);
          gallery.rename("guest", "visitor");
          gallery.remove_labels({"visitor"});
          return !gallery.contains("visitor");
        },
        [&] { return gallery.search(ann, 1, team).ids[0] == 0; },
        [&] { return gallery.search(ann, 1, team, from_camera("hall")).ids[0] > 0; },
        [&] { return gallery.search(Samples(residents).middle_rows(0, 9), 1, team).ids[8] == 9; },
        [&] { return gallery.best_people(ann, 2, team)[0].label == "ann"; },
        [&] { return is_whole(gallery.with_model(model, team).size()); },
        [&] { return gallery.claim_scores(ann, {"ann"}, team)[0] == near(0, 1e-6); },
        [&] { return is_whole(gallery.ids().size()) && gallery.people().front() == "ann"; },
        [&] { return gallery.verify(ann, {"resident 1"}, {}, team).thresholds.size() == 1; },
        [&] { return gallery.identify(ann, {0.9}, team).scores[0] == near(0, 1e-6); },
        [&] {
          gallery.set_note("site", "north");
          save(gallery, file);
          const Gallery loaded = load_gallery(file);
          return is_whole(loaded.size()) && loaded.notes() == gallery.notes();
        },
    };
    CHECK(count_wrong_answers(calls, 2) == 0);

    const auto calibrate = [&] {
      return gallery.calibrate(strangers, {}, 0.25, team).calibration.far == 0.25 &&
             gallery.decision().has_value();
    };
    CHECK(count_wrong_answers({calibrate, calls[0], calls[8], calls[9]}, 2) == 0);
  }
}
