#include "io/gallery_layout.hpp"

#include "gallery/state.hpp"
#include "io/model_layout.hpp"

namespace pvcore {

constexpr Pooling last_choice(Pooling) { return Pooling::kMean; }

template <class Archive>
void fields(Archive& archive, Field<Archive, Decision>& decision) {
  archive(decision.threshold, decision.calibration);
  check_decision(decision.threshold, decision.calibration);
}

/// All but the model, which has to exist before the parts can.
template <class Archive>
void fields(Archive& archive, Field<Archive, GalleryParts>& parts) {
  archive(parts.pooling, parts.features, parts.ids, parts.labels, parts.next_id, parts.decision,
          parts.notes);
}

void write_gallery(Writer& writer, const Gallery& gallery) {
  const GalleryParts parts = parts_of(gallery);
  write_model(writer, parts.model);
  writer(parts);
}

Gallery read_gallery(Reader& reader) {
  GalleryParts parts{read_model(reader)};
  reader(parts);
  return restore(std::move(parts));
}

}  // namespace pvcore
