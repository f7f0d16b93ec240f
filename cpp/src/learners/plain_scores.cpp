// The cosine and the Euclidean distance, which learn at most a mean and a threshold.
#include "learners/metric.hpp"
#include "learners/statistics.hpp"
#include "pvcore/baselines.hpp"
#include "pvcore/input_checks.hpp"

namespace pvcore {
namespace {

Centre centring(const Dataset& data, const Execution& execution) {
  return {statistics_to_fit(data, {}, false, execution).mean};
}

Model with_any_threshold(Term term, const Dataset& data, const Execution& execution) {
  Model model(data.samples().cols(), {std::move(term)});
  if (data.n_same() > 0) return with_first_threshold(std::move(model), data, execution);
  model.threshold = kInfinity;
  model.training = training_statistics(data);
  return model;
}

}  // namespace

Model fit_euclidean(const Dataset& data, const Execution& execution) {
  return with_any_threshold({{centring(data, execution)}, Distance{}}, data, execution);
}

Model fit_cosine(const Dataset& data, const Execution& execution) {
  const FeatureMap map{centring(data, execution), UnitLength{}};
  return with_any_threshold({map, InnerProduct{}}, data, execution);
}

Model fit_raw_cosine(const Dataset& data, const Execution& execution) {
  return with_any_threshold({{UnitLength{}}, InnerProduct{}}, data, execution);
}

}  // namespace pvcore
