#include "support/damage.hpp"

#include "support/fixtures.hpp"

namespace pvcore::testing {
namespace {

struct CrcTable {
  constexpr CrcTable() {
    for (std::uint32_t byte = 0; byte < 256; ++byte) {
      std::uint32_t& crc = remainders[byte] = byte;
      for (int bit = 0; bit < 8; ++bit) crc = (crc >> 1) ^ (crc & 1 ? 0xEDB88320 : 0);
    }
  }
  std::uint32_t remainders[256] = {};
};
constexpr CrcTable kCrc;

void put_number(std::string& bytes, std::size_t at, int size, std::uint64_t value) {
  for (int i = 0; i < size; ++i) bytes[at + i] = static_cast<char>(value >> 8 * i);
}

/// A valid file may still be unable to do what is asked, such as score negative features by chi2.
void attempt(const std::function<void()>& call) {
  try {
    call();
  } catch (const std::invalid_argument&) {
  }
}

void use(const Model& model) {
  const Matrix samples = full_model_samples(3, 1);
  std::vector<double> scores(9);
  attempt([&] {
    score_matrix(model, samples, samples, scores);
    PairScorer{model}(Samples(samples).row(0), Samples(samples).row(1));
  });
  if (model.calibration) attempt([&] { model.calibration->threshold_for(0.1); });
}

void use(Gallery& gallery) {
  const Matrix samples = full_model_samples(1, 1);
  const std::vector<Index> ids = gallery.ids();
  const std::vector<std::string> labels = gallery.labels_of(ids);
  attempt([&] { gallery.search(samples, 2); });
  attempt([&] { gallery.search(samples, 2, {}, from_camera("gate")); });
  attempt([&] { gallery.best_people(samples, 2); });
  attempt([&] { gallery.threshold(); });
  attempt([&] { gallery.open_set_threshold(0.1); });
  if (!ids.empty()) {
    attempt([&] { gallery.claim_scores(samples, {labels.back()}); });
    attempt([&] { gallery.samples_of(labels[0]); });
    attempt([&] { gallery.with_model(gallery.model()); });
    attempt([&] { gallery.rename(labels.back(), labels[0]); });
    attempt([&] { gallery.remove_ids({ids.data(), 1}); });
  }
  attempt([&] { gallery.add(samples); });
}

}  // namespace

std::string resealed(std::string bytes) {
  if (bytes.size() < 28) return bytes;
  put_number(bytes, 16, 8, bytes.size());
  std::uint32_t crc = 0xFFFFFFFF;
  for (const char *next = bytes.data(), *end = next + bytes.size() - 4; next != end; ++next) {
    crc = (crc >> 8) ^ kCrc.remainders[(crc ^ *next) & 0xFF];
  }
  put_number(bytes, bytes.size() - 4, 4, ~crc);
  return bytes;
}

bool load_and_use(const std::string& bytes) {
  std::optional<Stored> stored;
  try {
    stored = from_bytes(bytes);
  } catch (const FormatError&) {
    return false;
  }
  std::visit(
      [&](auto& loaded) {
        const std::string saved = to_bytes(loaded);
        using Kind = std::decay_t<decltype(loaded)>;
        if (to_bytes(std::get<Kind>(from_bytes(saved))) != saved) {
          throw std::logic_error("loading changed the contents");
        }
        use(loaded);
      },
      *stored);
  return true;
}

}  // namespace pvcore::testing
