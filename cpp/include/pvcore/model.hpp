// The one model that every learner fills in.
#pragma once

#include <array>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "pvcore/calibration.hpp"
#include "pvcore/term.hpp"
#include "pvcore/training_statistics.hpp"

namespace pvcore {

/// The class, parameters and fitted attributes of the Python estimator that saved a model.
struct PythonState {
  std::uint32_t version = 0;  ///< Of the layout of `json`.
  std::string json;
};

/// Text that travels with a model. Scoring ignores it.
struct Metadata {
  std::vector<std::string> columns;                       ///< Feature names, or none.
  std::array<std::string, 2> labels = {"false", "true"};  ///< For different and same.
  std::map<std::string, std::string> notes;
  std::optional<PythonState> python = {};
};

class Model;
class Normaliser;

/// weight * the score of another model, normalised against a cohort. cohort.hpp makes these.
struct NormalisedTerm {
  std::shared_ptr<const Normaliser> normaliser;
  double weight = 1;

  const Model& model() const;
  /// A row for each member: its features after each of that model's maps, side by side.
  const Matrix& cohort() const;
  Index top() const;
};

/// score(x, y) = bias + sum of weight * form(map(x), map(y)) + the normalised terms, if any.
/// Higher means more alike.
/// Copies share their terms. Any number of threads may use a const Model at once.
class Model {
 public:
  /// Throws if the terms do not fit `n_features`, or hold a value that is not finite.
  Model(Index n_features, std::vector<Term> terms, double bias = 0);
  Model(Index n_features, std::vector<Term> terms, std::vector<NormalisedTerm> normalised_terms,
        double bias);

  // Out of line, since they are long to compile.
  Model(const Model&);
  Model(Model&&) noexcept;
  Model& operator=(const Model&);
  Model& operator=(Model&&) noexcept;
  ~Model();

  Index n_features() const { return n_features_; }
  const std::vector<Term>& terms() const { return *terms_; }
  const std::vector<NormalisedTerm>& normalised_terms() const { return normalised_terms_; }
  double bias() const { return bias_; }

  /// Whether this score passes the threshold. `predict` checks the samples too.
  bool accepts(double score) const { return score > threshold; }

  /// This model as seen through `map`, which takes `n_features` features.
  Model after(const FeatureMap& map, Index n_features, const Execution& execution = {}) const;

  double threshold = 0;
  /// Whether the user chose that number. A gallery then decides at it, and at no rate.
  bool threshold_is_given = false;
  std::optional<Calibration> calibration;
  Metadata metadata;
  /// Of the samples that it was fitted on. A model that was put together by hand has none.
  std::optional<TrainingStatistics> training;

 private:
  Index n_features_;
  std::shared_ptr<const std::vector<Term>> terms_;
  std::vector<NormalisedTerm> normalised_terms_;
  double bias_;
};

/// bias + the weighted sum of the models' scores, with the same sum of their thresholds.
Model fuse(const std::vector<Model>& models, const std::vector<double>& weights, double bias = 0);

}  // namespace pvcore
