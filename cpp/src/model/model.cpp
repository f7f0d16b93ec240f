#include "pvcore/model.hpp"

#include <climits>
#include <cmath>

#include "base/checks.hpp"
#include "model/normaliser.hpp"
#include "model/validation.hpp"

namespace pvcore {

Model::Model(Index n_features, std::vector<Term> terms, double bias)
    : Model(n_features, std::move(terms), {}, bias) {}

Model::Model(Index n_features, std::vector<Term> terms,
             std::vector<NormalisedTerm> normalised_terms, double bias)
    : n_features_(n_features),
      terms_(std::make_shared<const std::vector<Term>>(std::move(terms))),
      normalised_terms_(std::move(normalised_terms)),
      bias_(bias) {
  require(n_features > 0 && n_features <= INT_MAX, "a model takes between 1 and ", INT_MAX,
          " features, not ", n_features);
  require(!terms_->empty() || !normalised_terms_.empty(), "a model needs at least one term");
  require(std::abs(bias) <= 1e300, "the model's bias must be finite, not ", bias);
  for (const Term& term : *terms_) check_term(term, n_features);
  for (const NormalisedTerm& term : normalised_terms_) check_term(term, n_features);
}

Model::Model(const Model&) = default;
Model::Model(Model&&) noexcept = default;
Model& Model::operator=(const Model&) = default;
Model& Model::operator=(Model&&) noexcept = default;
Model::~Model() = default;

Model Model::after(const FeatureMap& map, Index n_features, const Execution& execution) const {
  const Index width = output_width(map, n_features);
  require(width == n_features_, "the preprocessing gives ", width,
          " features, but the model expects ", n_features_);
  std::vector<Term> composed;
  for (const Term& term : terms()) {
    composed.push_back({compose(map, term.map, execution), term.form, term.weight});
  }
  std::vector<NormalisedTerm> normalised = normalised_terms_;
  for (NormalisedTerm& term : normalised) {  // the cohort is already mapped, so it stays
    term.normaliser = std::make_shared<const Normaliser>(
        term.model().after(map, n_features, execution), term.cohort(), term.top());
  }
  Model model(n_features, std::move(composed), std::move(normalised), bias_);
  model.threshold = threshold;
  model.threshold_is_given = threshold_is_given;
  model.calibration = calibration;
  model.metadata = metadata;
  if (map.empty()) model.training = training;
  if (!map.empty()) model.metadata.columns.clear();  // they named the map's output
  return model;
}

Model fuse(const std::vector<Model>& models, const std::vector<double>& weights, double bias) {
  require(!models.empty(), "there are no models to fuse");
  require(weights.size() == models.size(), "there are ", models.size(), " models, but ",
          weights.size(), " weights");
  std::vector<Term> terms;
  std::vector<NormalisedTerm> normalised;
  std::vector<std::string> columns;
  double threshold = bias;
  for (Index m = 0; m < length(models); ++m) {
    const Model& model = models[m];
    require(std::isfinite(weights[m]), "weights must be finite, not ", weights[m]);
    require(model.n_features() == models[0].n_features(), "model ", m, " takes ",
            model.n_features(), " features, but model 0 takes ", models[0].n_features());
    if (columns.empty()) columns = model.metadata.columns;
    require(model.metadata.columns.empty() || model.metadata.columns == columns, "model ", m,
            " was fitted on other column names than the models before it");
    for (const Term& term : model.terms()) {
      terms.push_back({term.map, term.form, weights[m] * term.weight});
    }
    for (const NormalisedTerm& term : model.normalised_terms()) {
      normalised.push_back({term.normaliser, weights[m] * term.weight});
    }
    bias += weights[m] * model.bias();
    if (weights[m] != 0) threshold += weights[m] * model.threshold;
  }
  Model fused(models[0].n_features(), std::move(terms), std::move(normalised), bias);
  fused.threshold = threshold;
  fused.metadata.columns = std::move(columns);
  fused.metadata.labels = models[0].metadata.labels;
  for (const Model& model : models) {
    if (!fused.training) fused.training = model.training;
  }
  return fused;
}

}  // namespace pvcore
