#include "io/gallery_layout.hpp"

#include <cmath>

#include "gallery/labels.hpp"
#include "io/model_layout.hpp"

namespace pvcore {
namespace {

/// Version 1 has it among the notes, where nothing held the labels to it.
LabelType take_label_type(GalleryParts& parts) {
  const auto note = parts.notes.find("label_type");
  if (note == parts.notes.end()) return LabelType::kStrings;
  const std::string type = note->second;
  if (type != "int" && type != "id" && type != "str") return LabelType::kStrings;
  parts.notes.erase(note);
  if (type == "str" || !std::all_of(parts.labels.begin(), parts.labels.end(), spells_integer)) {
    return LabelType::kStrings;
  }
  return type == "int" ? LabelType::kIntegers : LabelType::kUndecided;
}

}  // namespace

constexpr Pooling last_choice(Pooling) { return Pooling::kTemplate; }
constexpr LabelType last_choice(LabelType) { return LabelType::kUndecided; }
constexpr Kept last_choice(Kept) { return Kept::kMapped; }

void fields(Writer& writer, const RowVec& vector) { writer(to_vector(vector)); }
void fields(Reader& reader, RowVec& vector) { vector = view(reader.next<std::vector<double>>()); }

template <class Archive>
void fields(Archive& archive, Field<Archive, StoreParts>& store) {
  auto& frame = store.frame;
  archive(store.kept, store.records, frame.origin, frame.centre, frame.left_centre, frame.steps,
          frame.unit, store.until_refit, store.scales, store.selves, store.errors,
          store.rough_errors, store.high, store.low);
}

template <class Archive>
void fields(Archive& archive, Field<Archive, Decision>& decision) {
  archive(decision.threshold, decision.calibration);
  check_decision(decision.threshold, decision.calibration);
}

template <class Archive>
void fields(Archive& archive, Field<Archive, Rung>& rung) {
  archive(rung.level, rung.shift, rung.decay);
  require(std::isfinite(rung.level + rung.shift + rung.decay), "a pooling's shift must be finite");
}

template <class Archive>
void fields(Archive& archive, Field<Archive, Blend>& blend) {
  archive(blend.first_id, blend.n_samples, blend.spread, blend.scale, blend.offset);
  require(std::isfinite(blend.spread + blend.scale + blend.offset), "a blend must be finite");
}

template <class Archive>
void fields(Archive& archive, Field<Archive, ProbeFindings>& probes) {
  auto& shift = probes.shift;
  archive(shift.ladder, shift.people, shift.typical, shift.pooled_share, probes.next_id,
          probes.size);
  archive.optional("STAT", probes.usual);
  archive.flag("ENRL", probes.enrols_their_kind);
  require(shift.pooled_share >= 0 && shift.pooled_share <= 1, "a share must be from 0 to 1");
  require(shift.ladder.empty() == shift.people.empty(), "a pooling's shift needs its people");
  const auto descends = [](const Rung& a, const Rung& b) { return a.level >= b.level; };
  require(
      std::adjacent_find(shift.ladder.begin(), shift.ladder.end(), descends) == shift.ladder.end(),
      "the levels of a pooling's shift must ascend");
}

/// All but the model, which has to exist before the parts can.
template <class Archive>
void fields(Archive& archive, Field<Archive, GalleryParts>& parts) {
  archive.required("POOL", parts.pooling);
  archive.required("ROST", parts.ids, parts.labels, parts.label_type, parts.next_id);
  archive.optional("SMPL", parts.samples);
  archive.optional("POLD", parts.pooled);
  archive.optional("WGHT", parts.weights);
  archive.optional("BLNK", parts.blank_ids);
  archive.optional("UNVO", parts.unvouched_ids);
  archive.optional("cams", parts.cameras);
  archive.optional("DECN", parts.decision);
  archive.optional("PROB", parts.probes);
  archive.optional("note", parts.notes);
  if (parts.probes && parts.probes->usual) {
    check_training(*parts.probes->usual, parts.model.n_features());
  }
}

void write_gallery(Writer& writer, const GalleryParts& parts) {
  writer.section("MODL", [&](Writer& body) { write_model(body, parts.model); });
  writer(parts);
}

GalleryParts read_gallery(Reader& reader) {
  if (reader.version() == 1) {
    GalleryParts parts{read_version1_model(reader)};
    reader(parts.pooling, parts.features, parts.ids, parts.labels, parts.next_id, parts.decision,
           parts.notes);
    parts.label_type = take_label_type(parts);
    return parts;
  }
  Reader model = reader.section("MODL");
  GalleryParts parts{read_model(model)};
  model.finish();
  reader(parts);
  if (reader.version() > 2) {
    require(parts.samples.has_value(), "the section SMPL is missing");
    return parts;
  }
  reader.required("FEAT", parts.features);
  if (parts.pooling == Pooling::kTemplate) {
    reader.required("TMPL", parts.weights.emplace(), parts.inputs);
  }
  return parts;
}

}  // namespace pvcore
