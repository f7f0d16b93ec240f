#include "io/model_layout.hpp"

#include <cmath>

namespace pvcore {
namespace {

void check_tail(const Calibration& calibration) {
  const auto& counts = calibration.tail_counts;
  const auto& thresholds = calibration.tail_thresholds;
  const Index n = calibration.n_impostors;
  require(n >= 0 && n <= Index{1} << 52, "a calibration cannot have ", n, " impostors");
  require(counts.size() == thresholds.size(), "the impostor tail has ", counts.size(),
          " counts but ", thresholds.size(), " thresholds");
  for (std::size_t i = 0; i < counts.size(); ++i) {
    require((i ? counts[i] > counts[i - 1] : counts[i] == 0) && counts[i] <= n,
            "the impostor tail's counts must ascend from 0 to at most ", n);
    require(thresholds[i] <= thresholds[i ? i - 1 : 0],
            "the impostor tail's thresholds must descend");
  }
}

/// The constructor checks the terms. These are the members that anyone may set.
void check_settings(const Model& model) {
  check_decision(model.threshold, model.calibration);
  const Index n_names = length(model.metadata.columns);
  require(n_names == 0 || n_names == model.n_features(), "the model has ", model.n_features(),
          " features but ", n_names, " column names");
}

/// All but the terms, which have to exist before a model can.
template <class Archive>
void settings(Archive& archive, Field<Archive, Model>& model) {
  auto& metadata = model.metadata;
  archive.required("THRS", model.threshold);
  archive.optional("CALI", model.calibration);
  archive.optional("name", metadata.columns, metadata.labels[0], metadata.labels[1]);
  archive.optional("note", metadata.notes);
  archive.optional("pyth", metadata.python);
}

/// Version 1 has its settings in a fixed order, and Python's state among the notes.
void read_version1_settings(Reader& reader, Model& model) {
  Metadata& metadata = model.metadata;
  reader(model.threshold, model.calibration, metadata.columns, metadata.labels[0],
         metadata.labels[1], metadata.notes);
  const auto note = metadata.notes.find("python");
  if (note == metadata.notes.end() || note->second.rfind("{\"class\":", 0) != 0) return;
  metadata.python = PythonState{1, std::move(note->second)};
  metadata.notes.erase(note);
}

Model read_terms(Reader& reader) {
  const auto n_features = reader.next<Index>();
  auto terms = reader.next<std::vector<Term>>();
  return Model(n_features, std::move(terms), reader.next<double>());
}

}  // namespace

void check_decision(double threshold, const std::optional<Calibration>& calibration) {
  require(!std::isnan(threshold), "the threshold is NaN");
  if (!calibration) return;
  require(std::isfinite(calibration->slope) && std::isfinite(calibration->intercept),
          "the calibration's slope and intercept must be finite");
  require_probability(calibration->p_target, "p_target");
  if (calibration->far) require_probability(*calibration->far, "far");
  check_tail(*calibration);
}

void write_model(Writer& writer, const Model& model) {
  check_settings(model);
  writer.required("TERM", model.n_features(), model.terms(), model.bias());
  settings(writer, model);
}

Model read_model(Reader& reader) {
  Reader terms = reader.section("TERM");
  Model model = read_terms(terms);
  terms.finish();
  settings(reader, model);
  check_settings(model);
  return model;
}

Model read_version1_model(Reader& reader) {
  Model model = read_terms(reader);
  read_version1_settings(reader, model);
  check_settings(model);
  return model;
}

}  // namespace pvcore
