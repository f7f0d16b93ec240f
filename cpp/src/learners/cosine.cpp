#include "learners/metric.hpp"
#include "pairs/moments.hpp"
#include "pvcore/baselines.hpp"

namespace pvcore {

Model fit_cosine(const Dataset& data, const Execution& execution) {
  const RowVec mean = centred(training_pairs(data), data.samples()).mean;
  const Term term{{Centre{to_vector(mean)}, UnitLength{}}, InnerProduct{}};
  return with_first_threshold(Model(mean.size(), {term}), data, execution);
}

}  // namespace pvcore
