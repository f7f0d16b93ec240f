#include "learners/metric.hpp"

#include "pvcore/scoring.hpp"

namespace pvcore {

Model metric_model(const RowVec& mean, const Mat& factor, const Dataset& data,
                   const Execution& execution) {
  const Term term{{Centre{to_vector(mean)}, Projection{to_matrix(factor)}}, Distance{}};
  return with_first_threshold(Model(mean.size(), {term}), data, execution);
}

Model with_first_threshold(Model model, const Dataset& data, const Execution& execution) {
  constexpr Index kEnoughScores = 1 << 18;
  model.threshold = evaluate(model, data, execution, kEnoughScores).least_error(0.5).threshold;
  return model;
}

}  // namespace pvcore
