#include "pvcore/costs.hpp"

#include "base/checks.hpp"
#include "metrics/rates.hpp"

namespace pvcore {
namespace {

/// The share of same pairs at which equal costs weigh the two errors as these do.
double effective_prior(const Costs& costs) {
  require_probability(costs.p_target, "p_target");
  require_positive(costs.c_miss, "c_miss");
  require_positive(costs.c_fa, "c_fa");
  const double of_misses = costs.c_miss * costs.p_target;
  return of_misses / (of_misses + costs.c_fa * (1 - costs.p_target));
}

}  // namespace

Errors errors_at(const Roc& roc, double threshold) {
  const auto &genuine = roc.genuine(), &impostor = roc.impostor();
  return {share(count_above(impostor, threshold), impostor),
          share(length(genuine) - count_above(genuine, threshold), genuine)};
}

Accuracy best_accuracy(const Roc& roc) {
  const auto n_genuine = static_cast<double>(roc.genuine().size());
  const double same = n_genuine / (n_genuine + static_cast<double>(roc.impostor().size()));
  const OperatingPoint best = roc.least_error(same);
  return {best.threshold, same * best.tar + (1 - same) * (1 - best.far)};
}

double detection_cost(const Roc& roc, double threshold, const Costs& costs) {
  const double prior = effective_prior(costs);
  const Errors errors = errors_at(roc, threshold);
  return (prior * errors.frr + (1 - prior) * errors.far) / std::min(prior, 1 - prior);
}

double min_detection_cost(const Roc& roc, const Costs& costs) {
  return detection_cost(roc, roc.least_error(effective_prior(costs)).threshold, costs);
}

}  // namespace pvcore
