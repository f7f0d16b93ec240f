#include "pvcore/costs.hpp"

#include "base/checks.hpp"

namespace pvcore {
namespace {

/// The share of same pairs at which equal costs weigh the two errors as these do.
double effective_prior(const Costs& costs) {
  require(costs.p_target > 0 && costs.p_target < 1, "p_target must be above 0 and below 1, not ",
          costs.p_target);
  require_positive(costs.c_miss, "c_miss");
  require_positive(costs.c_fa, "c_fa");
  const double of_misses = costs.c_miss * costs.p_target;
  return of_misses / (of_misses + costs.c_fa * (1 - costs.p_target));
}

}  // namespace

Errors errors_at(const Roc& roc, double threshold) {
  const auto &genuine = roc.genuine(), &impostor = roc.impostor();
  const auto accepted =
      impostor.end() - std::upper_bound(impostor.begin(), impostor.end(), threshold);
  const auto rejected =
      std::upper_bound(genuine.begin(), genuine.end(), threshold) - genuine.begin();
  return {static_cast<double>(accepted) / static_cast<double>(impostor.size()),
          static_cast<double>(rejected) / static_cast<double>(genuine.size())};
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
