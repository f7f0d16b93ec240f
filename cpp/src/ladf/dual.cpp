#include "ladf/dual.hpp"

#include <map>

#include "base/checks.hpp"
#include "base/parallel.hpp"
#include "kernel/base_kernel.hpp"

namespace pvcore {
namespace {

constexpr Index kMaxSteps = 10'000'000, kMaxStepsBadlyScaled = 500'000;
constexpr int kMaxStalls = 4;

bool by_key(const KeyedVariable& a, const KeyedVariable& b) { return a.key < b.key; }

// No entry of the pair kernel exceeds that of the longest sample paired with itself.
double largest_kernel(const LadfProblem& problem) {
  Eigen::Index longest = 0;
  problem.samples.rowwise().squaredNorm().maxCoeff(&longest);
  const Mat sample = problem.samples.row(longest);
  return pair_kernel(4 * kernel_matrix(problem.kernel, sample, sample, serial())(0, 0), 0.0);
}

// The warm start, clipped to the bounds. The heavier class is scaled down until the sum is zero.
DualSolution feasible_start(const LadfProblem& problem) {
  const DualSolution& start = problem.options.warm_start;
  require(start.keys.size() == start.coefficients.size(), "warm_start has ", start.keys.size(),
          " keys but ", start.coefficients.size(), " coefficients");
  std::map<Index, double> alphas;
  for (Index k = 0; k < length(start.keys); ++k) {
    if (!problem.pairs.contains(start.keys[k])) continue;
    const double label = problem.pairs.label(start.keys[k]), alpha = label * start.coefficients[k];
    if (alpha > 0) alphas[start.keys[k]] = std::min(alpha, problem.cost(label));
  }
  double totals[2] = {0, 0};
  for (const auto [key, alpha] : alphas) totals[problem.pairs.label(key) > 0] += alpha;
  const double balance = std::min(totals[0], totals[1]);
  DualSolution dual;
  if (balance == 0) return dual;
  for (const auto [key, alpha] : alphas) {
    const double label = problem.pairs.label(key), share = balance / totals[label > 0];
    dual.keys.push_back(key);
    dual.coefficients.push_back(label * alpha * (share < 1 - 1e-12 ? share : 1));
  }
  return dual;
}

// Moves to `chosen` the `count` candidates that are furthest from agreeing with the bias.
void take_worst(std::vector<KeyedVariable>& candidates, Index count, double bias,
                std::vector<KeyedVariable>& chosen) {
  const auto violation = [bias](const KeyedVariable& item) {
    const double excess = item.variable.slope - bias;
    return Ranked{item.is_free()             ? std::abs(excess)
                  : item.variable.can_rise() ? excess
                                             : -excess,
                  item.key};
  };
  const auto end = candidates.begin() + std::min(count, length(candidates));
  std::nth_element(candidates.begin(), end, candidates.end(), [&](const auto& a, const auto& b) {
    return ranks_before(violation(a), violation(b));
  });
  chosen.insert(chosen.end(), candidates.begin(), end);
}

}  // namespace

DualSolver::DualSolver(const LadfProblem& problem, Space& space)
    : problem_(problem),
      space_(space),
      largest_kernel_(largest_kernel(problem)),
      largest_cost_(std::max(problem.cost(1), problem.cost(-1))),
      double_rows_(problem, space.gram()),
      dual_(feasible_start(problem)) {
  if (problem.pairs.size() > 512 && largest_kernel_ > 1e-6 && largest_kernel_ < 1e12 &&
      largest_kernel_ * largest_cost_ <= 1e4) {
    single_rows_.emplace(problem, space.gram());
  }
}

bool DualSolver::badly_scaled() const { return largest_kernel_ * largest_cost_ > 1e7; }

Index DualSolver::capacity() const {
  const double bytes = budget_bytes(problem_.execution) / 2;
  return single_ ? single_rows_->capacity(bytes) : double_rows_.capacity(bytes);
}

// How many rising, and how many falling, variables at a bound may join the free ones. Few enough
// pairs all join, so that their kernel is computed once.
Index DualSolver::n_newcomers() const {
  const Index n = problem_.pairs.size();
  const bool distinct_samples = !space_.gram() && 4 * problem_.samples.rows() > n;
  if (n <= std::min<Index>(capacity(), distinct_samples ? 12000 : 2000)) return n;
  return std::min(std::max<Index>(1000, length(dual_.keys) / 2), capacity() / 4);
}

void DualSolver::review_all() { review_ = review(problem_, space_, dual_, n_newcomers()); }

std::vector<KeyedVariable> DualSolver::next_working_set() const {
  std::vector<KeyedVariable> free, rising, falling, chosen;
  for (const auto* group : {&review_.support, &review_.outsiders}) {
    for (const KeyedVariable& item : *group) {
      (item.is_free() ? free : item.variable.can_rise() ? rising : falling).push_back(item);
    }
  }
  if (length(free) + 2 * n_newcomers() > capacity()) {
    // Progress is slow while free variables wait outside, so their places go only to those that
    // violate the conditions or nearly do.
    const auto drop_settled = [&](std::vector<KeyedVariable>& items, double sign) {
      const auto settled = [&](const KeyedVariable& item) {
        return sign * (item.variable.slope - review_.bias) < -0.1 * review_.violation;
      };
      items.erase(std::remove_if(items.begin(), items.end(), settled), items.end());
    };
    drop_settled(rising, 1);
    drop_settled(falling, -1);
  }
  take_worst(rising, n_newcomers(), review_.bias, chosen);
  take_worst(falling, n_newcomers(), review_.bias, chosen);
  take_worst(free, capacity() - length(chosen), review_.bias, chosen);
  std::sort(chosen.begin(), chosen.end(), by_key);
  return chosen;
}

template <class T>
Index DualSolver::improve(WorkingRows<T>& rows, Buffer<T>& cache, double tol, Index max_steps) {
  std::vector<KeyedVariable> working = next_working_set();
  std::vector<Index> keys;
  std::vector<SmoVariable> variables;
  for (const auto& [key, variable] : working) keys.push_back(key), variables.push_back(variable);
  rows.assign(keys);

  // While outsiders may still change the answer, an exact solution would be wasted.
  const bool complete = length(keys) == problem_.pairs.size();
  SmoOptions options;
  options.tol = std::max(0.8 * tol, complete ? 0 : 0.1 * review_.violation);
  options.tol = std::max(options.tol, 100 * std::numeric_limits<T>::epsilon() * 1.0);
  options.max_steps = std::min(max_steps, 20'000 + 20 * length(keys));
  options.cache_bytes = budget_bytes(problem_.execution) / 8;
  options.restore_shrunk = complete || !space_.gram();
  const Index steps = solve_smo(rows, variables, options, cache, problem_.execution);

  for (Index k = 0; k < length(working); ++k) working[k].variable = variables[k];
  std::vector<KeyedVariable> all;
  std::set_union(working.begin(), working.end(), review_.support.begin(), review_.support.end(),
                 std::back_inserter(all), by_key);
  dual_ = {};
  for (const auto& [key, variable] : all) {
    if (variable.value == 0) continue;
    dual_.keys.push_back(key);
    dual_.coefficients.push_back(variable.value);
  }
  return steps;
}

Report DualSolver::solve(double tol, std::optional<Index> max_steps,
                         const ProgressCallback& progress) {
  const Index limit = max_steps.value_or(badly_scaled() ? kMaxStepsBadlyScaled : kMaxSteps);
  Report report;
  single_ = single_rows_.has_value();
  review_all();
  double best_dual = review_.dual, least_violation = review_.violation;
  int stalls = 0;
  while (review_.violation > tol && report.iterations < limit && stalls < kMaxStalls) {
    const Index remaining = limit - report.iterations;
    report.iterations += single_ ? improve(*single_rows_, single_cache_, tol, remaining)
                                 : improve(double_rows_, double_cache_, tol, remaining);
    review_all();
    report.history.push_back(review_.primal);
    if (progress && !progress({report.iterations, review_.primal})) {
      report.status = Status::kCancelled;
      break;
    }
    const bool gained = review_.dual > best_dual || review_.violation < least_violation;
    stalls = gained ? 0 : stalls + 1;
    best_dual = std::max(best_dual, review_.dual);
    least_violation = std::min(least_violation, review_.violation);
    if (single_ && (!gained || review_.violation < 1e-4)) {
      single_ = false;
      single_rows_.reset();
      single_cache_ = {};
    }
  }
  if (review_.violation <= tol) {
    report.status = Status::kConverged;
  } else if (report.status != Status::kCancelled && badly_scaled()) {
    report.status = Status::kBadlyScaled;
  }
  if (report.history.empty()) report.history.push_back(review_.primal);
  report.objective = review_.primal;
  report.gap = review_.primal - review_.dual;
  return report;
}

LadfResult fit_in_dual(const LadfProblem& problem, const ProgressCallback& progress) {
  const std::unique_ptr<Space> space = quickest_space(problem);
  DualSolver solver(problem, *space);
  Report report = solver.solve(problem.options.tol, problem.options.max_iter, progress);
  return {space->model(solver.solution(), solver.bias()), std::move(report), solver.solution()};
}

}  // namespace pvcore
