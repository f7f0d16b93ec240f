#include "ladf/dual.hpp"

#include "base/checks.hpp"
#include "base/parallel.hpp"
#include "kernel/base_kernel.hpp"
#include "linalg/products.hpp"

namespace pvcore {
namespace {

// When to give up. Stiffness is the largest kernel value times the largest C: the most that one
// variable can move a margin. SMO's steps grow with it, so a badly scaled problem is cut short.
constexpr double kBadlyScaledStiffness = 1e7;
constexpr Index kMaxSteps = 10'000'000, kMaxStepsBadlyScaled = 500'000;
constexpr int kMaxStalls = 4;  // rounds in a row that improve neither the dual nor the violation

// When kernel rows are in single precision, which halves the memory that a step reads.
constexpr Index kMinPairsForSingle = 512;  // fewer are quick in double
// Within these bounds, squares of kernel values and gradients neither overflow nor underflow.
constexpr double kMinKernelForSingle = 1e-6, kMaxKernelForSingle = 1e12;
constexpr double kMaxStiffnessForSingle = 1e4;   // keeps a margin's rounding error near 1e-3
constexpr double kMinViolationForSingle = 1e-4;  // below it, rounding hides the violators

// Shares of memory_mb: the most for the working set's matrix, and for that and SMO's cache of rows
// together. The rest is for the space.
constexpr double kMatrixShare = 1.0 / 2, kMatrixAndCacheShare = 5.0 / 8;
// The cache's share where it only holds copies of parts of that matrix, which are quick to make.
constexpr double kCopiesShare = kMatrixAndCacheShare - kMatrixShare;

// Up to this many pairs all join the first working set, so that their kernel is computed once. The
// limit is higher where pairs share few samples: most are then support pairs, and checks cost more.
constexpr Index kMaxAtOnce = 2000, kMaxAtOnceUnshared = 12000;
constexpr Index kUnsharedPairsPerSample = 4;
// Otherwise a round admits, of each class, half as many violators as there are support pairs, so
// the set can double; and at least this many, to repay the round's KKT check.
constexpr Index kMinViolators = 1000;
// In a full working set, a variable at a bound keeps its place if it is within this share of the
// violation from violating.
constexpr double kNearlyViolating = 0.1;

// A round aims below the tolerance, to leave room for the rounding that the KKT check will find.
constexpr double kTolShare = 0.8;
// While pairs outside may still change the answer, it only cuts the violation to this share.
constexpr double kViolationShare = 0.1;
constexpr double kLeastTolInEpsilons = 100;  // the rounding that gradients gather over a round
// It also ends after this many steps, so that a poor working set is soon replaced.
constexpr Index kRoundSteps = 20'000, kRoundStepsPerVariable = 20;

bool by_key(const KeyedVariable& a, const KeyedVariable& b) { return a.key < b.key; }

// No entry of the pair kernel exceeds that of the longest sample paired with itself.
double largest_kernel(const LadfProblem& problem) {
  Eigen::Index longest = 0;
  row_dots(problem.samples, problem.samples, problem.execution).maxCoeff(&longest);
  const Mat sample = problem.samples.row(longest);
  return pair_kernel(4 * kernel_matrix(problem.kernel, sample, sample, serial())(0, 0), 0.0);
}

// Moves to `chosen` the `count` candidates that are furthest from agreeing with the bias.
void take_worst(std::vector<KeyedVariable>& candidates, Index count, double bias,
                std::vector<KeyedVariable>& chosen) {
  const auto violation = [bias](const KeyedVariable& item) {
    const double excess = item.variable.gradient - bias;
    if (item.variable.is_free()) return Ranked{std::abs(excess), item.key};
    return Ranked{item.variable.in_up() ? excess : -excess, item.key};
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
      double_rows_(problem, space.gram()) {
  if (problem.pairs.size() > kMinPairsForSingle && largest_kernel_ > kMinKernelForSingle &&
      largest_kernel_ < kMaxKernelForSingle &&
      largest_kernel_ * largest_cost_ <= kMaxStiffnessForSingle) {
    single_rows_.emplace(problem, space.gram());
  }
}

bool DualSolver::badly_scaled() const {
  return largest_kernel_ * largest_cost_ > kBadlyScaledStiffness;
}

Index DualSolver::capacity() const {
  const double bytes = kMatrixShare * budget_bytes(problem_.execution);
  return single_ ? single_rows_->capacity(bytes) : double_rows_.capacity(bytes);
}

// How many variables at a bound may join the free ones, from each of I_up and I_low. Together they
// take at most half of the capacity.
Index DualSolver::max_violators() const {
  const Index n = problem_.pairs.size();
  const bool unshared = !space_.gram() && kUnsharedPairsPerSample * problem_.samples.rows() > n;
  if (n <= std::min<Index>(capacity(), unshared ? kMaxAtOnceUnshared : kMaxAtOnce)) return n;
  return std::min(std::max(kMinViolators, length(dual_.keys) / 2), capacity() / 4);
}

void DualSolver::check_all_pairs() { kkt_ = check_kkt(problem_, space_, dual_, max_violators()); }

std::vector<KeyedVariable> DualSolver::next_working_set() const {
  std::vector<KeyedVariable> free, up, low, chosen;
  for (const auto* group : {&kkt_.support, &kkt_.violators}) {
    for (const KeyedVariable& item : *group) {
      (item.variable.is_free() ? free : item.variable.in_up() ? up : low).push_back(item);
    }
  }
  if (length(free) + 2 * max_violators() > capacity()) {
    // Progress is slow while free variables wait outside, so their places go only to those that
    // violate the conditions or nearly do.
    const auto drop_settled = [&](std::vector<KeyedVariable>& items, double sign) {
      drop_if(items, [&](const KeyedVariable& item) {
        return sign * (item.variable.gradient - kkt_.bias) < -kNearlyViolating * kkt_.violation;
      });
    };
    drop_settled(up, 1);
    drop_settled(low, -1);
  }
  take_worst(up, max_violators(), kkt_.bias, chosen);
  take_worst(low, max_violators(), kkt_.bias, chosen);
  take_worst(free, capacity() - length(chosen), kkt_.bias, chosen);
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

  const bool complete = length(keys) == problem_.pairs.size();
  SmoOptions options;
  options.tol = std::max(kTolShare * tol, complete ? 0 : kViolationShare * kkt_.violation);
  options.tol = std::max(options.tol, kLeastTolInEpsilons * std::numeric_limits<T>::epsilon());
  options.max_steps = std::min(max_steps, kRoundSteps + kRoundStepsPerVariable * length(keys));
  options.cache_bytes = kMatrixAndCacheShare * budget_bytes(problem_.execution) - rows.bytes();
  if (rows.holds_pair_kernel()) {
    options.cache_bytes = kCopiesShare * budget_bytes(problem_.execution);
  }
  options.unshrink = complete || !space_.gram();
  const Index steps = solve_smo(rows, variables, options, cache, problem_.execution);

  for (Index k = 0; k < length(working); ++k) working[k].variable = variables[k];
  std::vector<KeyedVariable> all;
  std::set_union(working.begin(), working.end(), kkt_.support.begin(), kkt_.support.end(),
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
  check_all_pairs();
  double best_dual = kkt_.dual, least_violation = kkt_.violation;
  int stalls = 0;
  while (kkt_.violation > tol && report.iterations < limit && stalls < kMaxStalls) {
    const Index remaining = limit - report.iterations;
    report.iterations += single_ ? improve(*single_rows_, single_cache_, tol, remaining)
                                 : improve(double_rows_, double_cache_, tol, remaining);
    check_all_pairs();
    report.history.push_back(kkt_.primal);
    if (progress && !progress({report.iterations, kkt_.primal})) {
      report.status = Status::kCancelled;
      break;
    }
    const bool gained = kkt_.dual > best_dual || kkt_.violation < least_violation;
    stalls = gained ? 0 : stalls + 1;
    best_dual = std::max(best_dual, kkt_.dual);
    least_violation = std::min(least_violation, kkt_.violation);
    if (single_ && (!gained || kkt_.violation < kMinViolationForSingle)) {
      single_ = false;
      single_rows_.reset();
      single_cache_ = {};
    }
  }
  if (kkt_.violation <= tol) {
    report.status = Status::kConverged;
  } else if (report.status != Status::kCancelled && badly_scaled()) {
    report.status = Status::kBadlyScaled;
  }
  if (report.history.empty()) report.history.push_back(kkt_.primal);
  report.objective = kkt_.primal;
  report.gap = kkt_.primal - kkt_.dual;
  return report;
}

LadfResult fit_in_dual(const LadfProblem& problem, const ProgressCallback& progress) {
  const std::unique_ptr<Space> space = quickest_space(problem);
  DualSolver solver(problem, *space);
  Report report = solver.solve(*problem.options.tol, problem.options.max_iter, progress);
  return {space->model(solver.solution(), solver.bias()), std::move(report), solver.solution()};
}

}  // namespace pvcore
