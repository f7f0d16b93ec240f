#include <fstream>
#include <sstream>

#include "support/allocations.hpp"
#include "support/damage.hpp"
#include "support/testing.hpp"

#ifdef __unix__
#include <sys/resource.h>

#include <csignal>
#endif

namespace {

namespace fs = std::filesystem;

const fs::path kGolden = GOLDEN_DIR;

std::string contents_of(const fs::path& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return bytes.str();
}

std::vector<std::string> golden_files() {
  return {contents_of(kGolden / "model-v1.pvc"), contents_of(kGolden / "gallery-v1.pvc")};
}

struct Folder {
  Folder() { fs::create_directory(path); }
  ~Folder() { fs::remove_all(path); }
  auto n_files() const { return std::distance(fs::directory_iterator(path), {}); }

  fs::path path = fs::temp_directory_path() / ("pvcore-" + std::to_string(std::random_device{}()));
  fs::path file = path / "model.pvc";
};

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

TEST_CASE("a version 1 gallery still opens") {
  Gallery loaded = load_gallery(kGolden / "gallery-v1.pvc");
  const Gallery fresh = full_gallery();
  const Matrix queries = full_model_samples(3, 3);
  CHECK(loaded.ids() == std::vector<Index>{0, 2, 3, 4});
  CHECK(loaded.labels_of(loaded.ids()) == std::vector<std::string>{"ann", "ann", "cy", "4"});
  CHECK(loaded.pooling() == Pooling::kMean);
  CHECK(loaded.notes().at("site") == "north");
  CHECK(loaded.search(queries, 4).ids == fresh.search(queries, 4).ids);
  CHECK(mismatch(loaded.search(queries, 4).scores, fresh.search(queries, 4).scores) < 1e-12);
  CHECK(loaded.threshold() == near(fresh.threshold()));
  CHECK(loaded.open_set_threshold(0.5).threshold == near(fresh.open_set_threshold(0.5).threshold));
  CHECK(loaded.add(queries)[0] == 5);
}

TEST_CASE("every learner's model and gallery survive saving") {
  const People people(8, 3, 3, 0);
  for (const Learner& learner : all_learners()) {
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
  for (const std::string& good : golden_files()) {
    REQUIRE(resealed(good) == good);
    int n_accepted = load_and_use(good + '\0');
    for (std::size_t i = 0; i < good.size(); ++i) {
      n_accepted += load_and_use(good.substr(0, i));
      n_accepted += load_and_use(resealed(good.substr(0, i)));
      for (const int mask : {0xFF, 1 << i % 8}) {
        std::string bytes = good;
        bytes[i] = static_cast<char>(bytes[i] ^ mask);
        n_accepted += load_and_use(bytes);
      }
    }
    CHECK(n_accepted == 0);
  }
}

TEST_CASE("damage under a valid checksum causes no crash and no huge allocation") {
  std::mt19937 random(0);
  for (const std::string& good : golden_files()) {
    int n_accepted = 0;
    const Allocations allocations = allocations_of([&] {
      for (int trial = 0; trial < 2000; ++trial) {
        std::string bytes = good;
        for (int i = 0; i <= trial % 3; ++i) mutate(bytes, random);
        n_accepted += load_and_use(resealed(bytes));
      }
    });
    CHECK(allocations.largest < 1 << 22);
    CHECK(n_accepted > 50);  // Many changes only alter a number.
    CHECK(n_accepted < 1500);
  }
}

TEST_CASE_FIXTURE(Folder, "errors of loading name the cause") {
  std::string bytes = to_bytes(full_model());
  CHECK_REFUSED("not a pvcore", from_bytes("PK\3\4 and the rest of some zip archive"));
  CHECK_REFUSED("truncated", from_bytes(bytes.substr(0, 100)));
  bytes[8] = 2;
  CHECK_REFUSED("checksum", from_bytes(bytes));
  CHECK_REFUSED("version 2", from_bytes(resealed(bytes)));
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

TEST_CASE_FIXTURE(Folder, "saving replaces the file and leaves nothing else") {
  save(full_gallery(), file);
  save(full_model(), file);
  CHECK(contents_of(file) == to_bytes(full_model()));
  CHECK_THROWS_AS(save(full_model(), path), fs::filesystem_error);
  CHECK_THROWS_AS(save(full_model(), path / "missing" / "model.pvc"), fs::filesystem_error);
  CHECK_THROWS_AS(save(full_model(), path / std::string("a\0b", 3)), fs::filesystem_error);
  CHECK(n_files() == 1);
}

#ifdef __unix__
TEST_CASE_FIXTURE(Folder, "saving follows a link and keeps the permissions") {
  const fs::perms owner_only = fs::perms::owner_read | fs::perms::owner_write;
  save(euclidean_model(1), file);
  fs::permissions(file, owner_only);
  fs::create_symlink(file, path / "link");
  save(full_model(), path / "link");
  CHECK(load_model(file).n_features() == kWidth);
  CHECK(fs::status(file).permissions() == owner_only);
}

TEST_CASE_FIXTURE(Folder, "a write that runs out of room leaves the old file whole") {
  save(euclidean_model(1), file);
  rlimit usual;
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit cramped{200, usual.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &cramped);
  CHECK_THROWS_AS(save(full_model(), file), fs::filesystem_error);
  setrlimit(RLIMIT_FSIZE, &usual);
  std::signal(SIGXFSZ, handler);
  CHECK(load_model(file).n_features() == 1);
  CHECK(n_files() == 1);
}
#endif
