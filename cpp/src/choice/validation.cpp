#include "choice/validation.hpp"

#include "base/parallel.hpp"
#include "pairs/blocks.hpp"
#include "pvcore/scoring.hpp"

namespace pvcore {

std::vector<Split> validation_splits(const Dataset& data, std::uint32_t seed) {
  // Held out, beyond which a fold adds little. The quality begins at a FAR of 1e-3, which listed
  // pairs seldom show: a fold keeps only a twenty-fifth of the different ones.
  constexpr Index kEnoughPeople = 100, kEnoughDifferent = 10'000;
  const PairSet& pairs = data.pairs();
  const Index per_fold = std::max<Index>(n_validation_units(pairs) / kFolds, 1);
  Index count = ceil_div(kEnoughPeople, per_fold);
  if (pairs.is_listed()) {
    const Index n_different = std::max<Index>(pairs.n_different() / (kFolds * kFolds), 1);
    count = std::max(count, ceil_div(kEnoughDifferent, n_different));
  }
  std::vector<Split> splits = hold_out(data, count, seed);
  for (Split& split : splits) split.test = bounded_sample(split.test, kHeldOutSamples, 0);
  return splits;
}

double held_out_quality(const Model& model, const Dataset& held_out, const Execution& execution) {
  // Of each class. A few hundred impostors then lie beyond a FAR of 1e-3, where log_auc begins.
  constexpr Index kHeldOutScores = 1 << 18;
  return evaluate(model, held_out, execution, kHeldOutScores).log_auc();
}

double standard_error(const Vec& values) {
  const auto n = static_cast<double>(values.size());
  return n < 2 ? 0 : std::sqrt((values.array() - values.mean()).square().sum() / (n * (n - 1)));
}

double assured_gain(const Vec& gains, double standard_errors) {
  return gains.mean() - standard_errors * standard_error(gains);
}

}  // namespace pvcore
