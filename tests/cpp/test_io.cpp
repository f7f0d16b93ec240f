#include <fstream>

#include "support/allocations.hpp"
#include "support/damage.hpp"
#include "support/folder.hpp"
#include "support/testing.hpp"

namespace {

const fs::path kGolden = GOLDEN_DIR;

std::vector<std::string> golden_files() {
  return {contents_of(kGolden / "model-v1.pvc"),     contents_of(kGolden / "gallery-v1.pvc"),
          contents_of(kGolden / "model-v2.pvc"),     contents_of(kGolden / "gallery-v2.pvc"),
          contents_of(kGolden / "templates-v2.pvc"), contents_of(kGolden / "templates-v3.pvc")};
}

std::string section(const std::string& tag, const std::string& body) {
  std::string bytes = tag;
  for (int i = 0; i < 8; ++i) bytes += static_cast<char>(std::uint64_t{body.size()} >> 8 * i);
  return bytes + body;
}

/// The file with more bytes at the end of its payload.
std::string extended(std::string bytes, const std::string& more) {
  return resealed(bytes.insert(bytes.size() - 4, more));
}

void mutate(std::string& bytes, std::mt19937& random) {
  const std::size_t at = 24 + random() % (bytes.size() - 36);
  const std::uint64_t extremes[] = {0,     1,          1ull << 31,    1ull << 62,
                                    ~0ull, ~0ull >> 1, 0x7FFull << 52};
  const std::uint64_t extreme = extremes[random() % std::size(extremes)];
  switch (random() % 5) {
    case 0:
      bytes[at] = static_cast<char>(random());
      break;
    case 1:
      bytes[at] = static_cast<char>(bytes[at] + (random() % 2 ? 1 : -1));
      break;
    case 2:
      bytes.erase(at, 1 + random() % 8);
      break;
    case 3:
      bytes.insert(at, bytes.substr(random() % bytes.size(), 8));
      break;
    default:
      for (int i = 0; i < 8; ++i) bytes[at + i] = static_cast<char>(extreme >> 8 * i);
  }
}

}  // namespace

TEST_CASE("a version 1 model still opens") {
  const Model loaded = load_model(kGolden / "model-v1.pvc");
  CHECK(to_bytes(loaded) == to_bytes(full_model()));
  const Matrix samples = full_model_samples(2, 3);
  const Samples x = Samples(samples).row(0), y = Samples(samples).row(1);
  CHECK(PairScorer(loaded)(x, y) == near(plain_score(full_model(), x, y)));
  CHECK(loaded.threshold == 1.25);
  CHECK(loaded.calibration->llr(3) == 5);
  CHECK(loaded.calibration->threshold_for(1.0 / 16) == 2);
  CHECK(loaded.metadata.columns == full_model().metadata.columns);
  CHECK(loaded.metadata.labels[1] == "yes");
  CHECK(loaded.metadata.notes.at("for") == "v1");
}

TEST_CASE("a gallery of each version still opens") {
  const Gallery fresh = full_gallery();
  const Matrix queries = full_model_samples(3, 3);
  for (const char* name : {"gallery-v1.pvc", "gallery-v2.pvc", "gallery-v3.pvc"}) {
    Gallery loaded = load_gallery(kGolden / name);
    CHECK(loaded.ids() == std::vector<Index>{0, 2, 3, 4});
    CHECK(loaded.labels_of(loaded.ids()) == std::vector<std::string>{"ann", "ann", "cy", "4"});
    CHECK(loaded.pooling() == Pooling::kMean);
    CHECK(loaded.notes().at("site") == "north");
    CHECK(loaded.search(queries, 4).ids == fresh.search(queries, 4).ids);
    CHECK(mismatch(loaded.search(queries, 4).scores, fresh.search(queries, 4).scores) < 1e-12);
    CHECK(loaded.decision()->calibration.far == 0.25);
    CHECK(loaded.add(queries)[0] == 5);
  }
}

TEST_CASE("a version 1 gallery keeps the thresholds that it was saved with") {
  const Gallery loaded = load_gallery(kGolden / "gallery-v1.pvc");
  Calibration by_pairs = full_gallery().decision()->calibration;
  by_pairs.curve.reset();
  const OpenSetThreshold open_set = loaded.open_set_threshold(0.5);
  CHECK(loaded.threshold() == near(by_pairs.threshold_for(0.25)));
  CHECK(open_set.threshold == near(by_pairs.threshold_for(open_set.far)));
}

TEST_CASE("a version 2 model still opens") {
  const Model model = normalised_model(), loaded = load_model(kGolden / "model-v2.pvc");
  const People people(3, 2, kWidth, 0);
  CHECK(to_bytes(loaded) == to_bytes(model));
  CHECK(pair_scores(loaded, people.pairs()) == pair_scores(model, people.pairs()));
  CHECK(loaded.calibration->threshold_for(0.0078125) == 6);
  CHECK(loaded.calibration->curve->confidence == 0.75);
  CHECK(loaded.training->mean == model.training->mean);
  CHECK(loaded.training->distance.row_factor == 8);
}

TEST_CASE("a gallery of templates of each version still opens") {
  const char* name = nullptr;
  SUBCASE("2") { name = "templates-v2.pvc"; }
  SUBCASE("3") { name = "templates-v3.pvc"; }
  Gallery loaded = load_gallery(kGolden / name), fresh = template_gallery();
  const Matrix query = full_model_samples(1, 3);
  CHECK(loaded.label_type() == LabelType::kIntegers);
  CHECK(loaded.samples_of("7")(1, 2) == full_model_samples(3, 23)(2, 2));
  CHECK(loaded.add(Samples(full_model_samples(3, 23)).row(1), {"-1"})[0] == 1);
  CHECK(loaded.people() == std::vector<std::string>{"7", "-1"});
  CHECK(loaded.search(query, 4, {}, from_camera("gate")).ids ==
        fresh.search(query, 4, {}, from_camera("gate")).ids);
  CHECK(loaded.claim_scores(query, {"7"})[0] == near(fresh.claim_scores(query, {"7"})[0]));
  for (Gallery* gallery : {&loaded, &fresh}) gallery->remove_ids(std::vector<Index>{0});
  CHECK(loaded.claim_scores(query, {"7"})[0] == near(fresh.claim_scores(query, {"7"})[0]));
}

TEST_CASE("an unknown section is skipped, unless it must be understood") {
  for (const std::string& good : {to_bytes(full_model()), to_bytes(full_gallery())}) {
    const Stored later = from_bytes(extended(good, section("xtra", "from a later release")));
    CHECK(std::visit([](const auto& stored) { return to_bytes(stored); }, later) == good);
    CHECK_REFUSED("section Xtra, which this release does not know",
                  from_bytes(extended(good, section("Xtra", ""))));
    CHECK_REFUSED("twice", from_bytes(extended(good, section("note", std::string(8, '\0')))));
    CHECK_REFUSED("valid tag", from_bytes(extended(good, section("1abc", ""))));
    CHECK_REFUSED("end within", from_bytes(extended(good, section("xtra", "abc").substr(0, 14))));
    CHECK_REFUSED("is missing", from_bytes(resealed(good.substr(0, 28))));
  }
  const std::string version1 = contents_of(kGolden / "model-v1.pvc");
  CHECK_REFUSED("follow the last value", from_bytes(extended(version1, section("xtra", ""))));
}

TEST_CASE("a section can hold later sections of its own") {
  Model model = euclidean_model(1);
  model.threshold = 0;
  const std::string good = to_bytes(model), zero(8, '\0'), threshold = section("THRS", zero);
  const auto with_inner = [&](const std::string& tag) {
    const std::string grown = section("THRS", zero + section(tag, "abc"));
    return resealed(std::string(good).replace(good.find(threshold), threshold.size(), grown));
  };
  CHECK(to_bytes(std::get<Model>(from_bytes(with_inner("xtra")))) == good);
  CHECK_REFUSED("upgrade pvcore", from_bytes(with_inner("Xtra")));
}

TEST_CASE("every learner's model and gallery survive saving") {
  const People people(8, 3, 3, 0);
  for (const NamedLearner& learner : all_learners()) {
    INFO(learner.name);
    const Model model = learner.fit(people.by_identity(), {});
    const Model copy = std::get<Model>(from_bytes(to_bytes(model)));
    CHECK(pair_scores(copy, people.pairs()) == pair_scores(model, people.pairs()));

    Gallery gallery(model);
    CHECK(std::get<Gallery>(from_bytes(to_bytes(gallery))).size() == 0);
    gallery.add(people.samples, people.names());
    const Gallery reloaded = std::get<Gallery>(from_bytes(to_bytes(gallery)));
    CHECK(reloaded.search(people.samples, 3).scores == gallery.search(people.samples, 3).scores);
  }
}

TEST_CASE("every truncation and every flipped byte is refused") {
  // The envelope is alike in every file. The second is long enough for the checksum's quicker way.
  for (const char* name : {"model-v1.pvc", "templates-v3.pvc"}) {
    const std::string good = contents_of(kGolden / name);
    int n_accepted = load_and_use(good + '\0');
    for (std::size_t i = 0; i < good.size(); ++i) {
      n_accepted += load_and_use(good.substr(0, i));
      for (const int mask : {0xFF, 1 << i % 8}) {
        std::string bytes = good;
        bytes[i] = static_cast<char>(bytes[i] ^ mask);
        n_accepted += load_and_use(bytes);
      }
    }
    CHECK(n_accepted == 0);
  }
}

TEST_CASE("a file that is cut short under a valid checksum is refused, unless between sections") {
  for (const std::string& good : golden_files()) {
    REQUIRE(resealed(good) == good);
    int n_accepted = 0;
    for (std::size_t i = 0; i < good.size(); ++i)
      n_accepted += load_and_use(resealed(good.substr(0, i)));
    CHECK(n_accepted < 10);
  }
}

TEST_CASE("damage under a valid checksum causes no crash and no huge allocation") {
  std::mt19937 random(0);
  for (const std::string& good : golden_files()) {
    int n_accepted = 0;
    const Allocations allocations = allocations_of([&] {
      for (int trial = 0; trial < 1000; ++trial) {
        std::string bytes = good;
        for (int i = 0; i <= trial % 3; ++i) mutate(bytes, random);
        n_accepted += load_and_use(resealed(bytes));
      }
    });
    CHECK(allocations.largest < 1 << 22);
    CHECK(n_accepted > 25);  // Many changes only alter a number.
    CHECK(n_accepted < 750);
  }
}

TEST_CASE_FIXTURE(Folder, "errors of loading name the cause") {
  std::string bytes = to_bytes(full_model());
  CHECK_REFUSED("not a pvcore", from_bytes("PK\3\4 and the rest of some zip archive"));
  CHECK_REFUSED("truncated", from_bytes(bytes.substr(0, 100)));
  bytes[8] = 4;
  CHECK_REFUSED("checksum", from_bytes(bytes));
  CHECK_REFUSED("version 4", from_bytes(resealed(bytes)));
  CHECK_REFUSED("holds a gallery", load_model(kGolden / "gallery-v1.pvc"));
  CHECK_REFUSED("holds a model", load_gallery(kGolden / "model-v1.pvc"));
  CHECK_THROWS_AS(load(file), fs::filesystem_error);
  CHECK_THROWS_AS(load(path), fs::filesystem_error);

  std::ofstream(file) << "a foreign file";
  fs::resize_file(file, 1 << 26);
  CHECK(allocations_of([&] { CHECK_REFUSED("model.pvc", load(file)); }).largest < 1 << 20);
}

TEST_CASE("what could not be loaded is not saved") {
  Model model = full_model();
  model.metadata.columns.pop_back();
  CHECK_REFUSED("column names", to_bytes(model));
  model.calibration->tail_counts[2] = 0;
  CHECK_REFUSED("impostor tail", to_bytes(model));
  model.threshold = kNaN;
  CHECK_REFUSED("threshold", to_bytes(model));
}
