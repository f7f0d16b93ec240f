// The cosine and the Euclidean distance, which learn at most a mean and a threshold.
#include <numeric>

#include "learners/metric.hpp"
#include "learners/statistics.hpp"
#include "pvcore/baselines.hpp"
#include "pvcore/input_checks.hpp"

namespace pvcore {
namespace {

Centre centring(const Dataset& data, const Execution& execution) {
  return {statistics_to_fit(data, {}, false, execution).mean};
}

Model euclidean(const Dataset& data, const Execution& execution) {
  return Model(data.samples().cols(), {Term{{centring(data, execution)}, Distance{}}});
}

Model cosine(const Dataset& data, bool centre, const Execution& execution) {
  FeatureMap map;
  if (centre) map.push_back(centring(data, execution));
  map.push_back(UnitLength{});
  return Model(data.samples().cols(), {Term{map, InnerProduct{}}});
}

Dataset all_different(Samples samples) {
  std::vector<Index> identities(samples.rows());
  std::iota(identities.begin(), identities.end(), 0);
  return Dataset::from_identities(samples, identities);
}

Model without_threshold(Model model, const Dataset& data) {
  model.threshold = kInfinity;
  model.training = training_statistics(data);
  return model;
}

}  // namespace

Model fit_euclidean(const Dataset& data, const Execution& execution) {
  return with_first_threshold(euclidean(data, execution), data, execution);
}

Model fit_cosine(const Dataset& data, const Execution& execution) {
  return with_first_threshold(cosine(data, true, execution), data, execution);
}

Model fit_raw_cosine(const Dataset& data, const Execution& execution) {
  return with_first_threshold(cosine(data, false, execution), data, execution);
}

Model fit_unlabelled_euclidean(Samples samples) {
  const Dataset data = all_different(samples);
  return without_threshold(euclidean(data, serial()), data);
}

Model fit_unlabelled_cosine(Samples samples, bool centre) {
  const Dataset data = all_different(samples);
  return without_threshold(cosine(data, centre, serial()), data);
}

}  // namespace pvcore
