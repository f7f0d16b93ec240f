#include "learners/metric.hpp"

namespace pvcore {

Model metric_model(const RowVec& mean, const Mat& factor, const Dataset& data,
                   const Execution& execution) {
  const Term term{{Centre{to_vector(mean)}, Projection{to_matrix(factor)}}, Distance{}};
  return with_first_threshold(Model(mean.size(), {term}), data, execution);
}

}  // namespace pvcore
