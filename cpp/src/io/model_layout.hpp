// The stored form of a model. The order of members here, and of the alternatives of Step, Form and
// KernelType, is the file format. Add to it by sections, as io/archive.hpp describes.
#pragma once

#include "io/archive.hpp"

namespace pvcore {

constexpr KernelType last_choice(KernelType) { return KernelType::kChi2; }

template <class Archive>
void fields(Archive& archive, Field<Archive, Columns>& step) {
  archive(step.first, step.count);
}
template <class Archive>
void fields(Archive& archive, Field<Archive, Centre>& step) {
  archive(step.mean);
}
template <class Archive>
void fields(Archive& archive, Field<Archive, Projection>& step) {
  archive(step.components);
}
template <class Archive>
void fields(Archive& archive, Field<Archive, KernelValues>& step) {
  static_assert(sizeof step.kernel.degree == 4);
  archive(step.kernel.type, step.kernel.gamma, step.kernel.degree, step.kernel.coef0, step.support);
}

template <class Archive>
void fields(Archive& archive, Field<Archive, Quadratic>& form) {
  archive(form.a, form.b, form.c);
}
template <class Archive>
void fields(Archive& archive, Field<Archive, IndexPair>& pair) {
  archive(pair.first, pair.second);
}
template <class Archive>
void fields(Archive& archive, Field<Archive, SparseQuadratic>& form) {
  archive(form.a, form.b_index, form.b_values, form.c);
}

template <class Archive>
void fields(Archive& archive, Field<Archive, Term>& term) {
  archive(term.map, term.form, term.weight);
}
template <class Archive>
void fields(Archive& archive, Field<Archive, RateCurve>& curve) {
  archive(curve.confidence, curve.n_people, curve.n_pairs_of_people, curve.rates, curve.thresholds);
  archive.optional("same", curve.upper_quartile);
}
template <class Archive>
void fields(Archive& archive, Field<Archive, Calibration>& calibration) {
  archive(calibration.slope, calibration.intercept, calibration.p_target, calibration.far,
          calibration.n_impostors, calibration.tail_counts, calibration.tail_thresholds);
  archive.optional("CURV", calibration.curve);
}
template <class Archive>
void fields(Archive& archive, Field<Archive, UsualSize>& size) {
  archive(size.median, size.batch_factor, size.row_factor);
}
template <class Archive>
void fields(Archive& archive, Field<Archive, UsualValue>& value) {
  archive(value.mean, value.deviation);
}
template <class Archive>
void fields(Archive& archive, Field<Archive, Variation>& variation) {
  archive(variation.n_people, variation.length_deviation, variation.length_shift,
          variation.alignment, variation.axes, variation.share);
}
template <class Archive>
void fields(Archive& archive, Field<Archive, TrainingStatistics>& training) {
  archive(training.mean, training.length, training.distance);
  archive.optional("VARN", training.variation);
}
template <class Archive>
void fields(Archive& archive, Field<Archive, PythonState>& state) {
  archive(state.version, state.json);
}

/// Checked on writing as well as reading, so that whatever is saved can be loaded.
void check_decision(double threshold, const std::optional<Calibration>& calibration);
void check_training(const TrainingStatistics& training, Index n_features);

void write_model(Writer& writer, const Model& model);
Model read_model(Reader& reader);
Model read_version1_model(Reader& reader);

}  // namespace pvcore
