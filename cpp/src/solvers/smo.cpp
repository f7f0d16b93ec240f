#include "solvers/smo.hpp"

#include <cmath>
#include <numeric>

#include "base/loops.hpp"
#include "base/parallel.hpp"
#include "solvers/row_cache.hpp"
#include "solvers/smo_loops.hpp"
#include "solvers/smo_momentum.hpp"

namespace pvcore {
namespace {

// Steps go in stretches, between which the solver shrinks and applies momentum. That costs about as
// much as ten steps. A stretch must also move enough of the variables to show a direction.
constexpr Index kMinStretch = 100, kVariablesPerStep = 16;
// Shrinking rewrites the row cache and restarts the momentum, so it must keep at most this share.
constexpr double kMaxShareKept = 0.75;
constexpr Index kPollEvery = 64;  // steps
// The least curvature when the whole diagonal is zero. It keeps a step's division finite.
constexpr float kLeastTau = 1e-30f;

// Subtracts K times the changes from the gradients of `targets`, on all threads.
template <class T>
void update_gradient(KernelRows<T>& kernel, const std::vector<Change>& changes,
                     const Variables& targets, std::vector<SmoVariable>& variables,
                     const Execution& execution) {
  constexpr Index kMinRows = 128, kMaxParts = 64;  // so that adding up the parts costs little
  kernel.select(targets);
  const Blocks parts(length(changes), std::max(kMinRows, length(changes) / kMaxParts));
  std::vector<std::vector<T>> sums(parts.count(), std::vector<T>(targets.size()));
  parallel_for(parts.count(), execution, [&](Index part, int) {
    std::vector<T> row(targets.size());
    for (Index k = parts[part].first; k < parts[part].end(); ++k) {
      kernel.fill(changes[k].variable, row.data());
      add_scaled(static_cast<T>(changes[k].amount), row.data(), sums[part].data(), length(row));
    }
  });
  for (const std::vector<T>& sum : sums) {
    for (Index k = 0; k < length(targets); ++k) variables[targets[k]].gradient -= sum[k];
  }
}

template <class T>
class Smo {
 public:
  Smo(KernelRows<T>& kernel, std::vector<SmoVariable>& variables, const SmoOptions& options,
      Buffer<T>& storage, const Execution& execution)
      : kernel_(kernel),
        variables_(variables),
        options_(options),
        execution_(execution),
        cache_(kernel, length(variables), options.cache_bytes, storage) {}

  Index run() {
    bool shrunk = true;
    while (shrunk && steps_ < options_.max_steps) {
      const std::vector<SmoVariable> start = variables_;
      Variables all(variables_.size());
      std::iota(all.begin(), all.end(), 0);
      cache_.select(all);
      activate(std::move(all));
      optimise_active();
      shrunk = options_.unshrink && active_.size() < variables_.size();
      if (shrunk) reconstruct_gradient(start);
    }
    return steps_;
  }

 private:
  static constexpr T kInfinite = std::numeric_limits<T>::infinity();

  SmoVariable& variable(Index position) { return variables_[active_[position]]; }

  SmoArrays<T> arrays() {
    return {gradient_.data(), up_mask_.data(), low_mask_.data(), diagonal_.data(), length(active_)};
  }

  void activate(Variables active) {
    active_ = std::move(active);
    for (auto* array : {&gradient_, &up_mask_, &low_mask_, &diagonal_}) {
      array->resize(active_.size());
    }
    for (Index k = 0; k < length(active_); ++k) diagonal_[k] = kernel_.diagonal(active_[k]);
    const T largest = *std::max_element(diagonal_.begin(), diagonal_.end());
    tau_ = std::max(largest * std::numeric_limits<T>::epsilon(), T{kLeastTau});
    momentum_.restart();
  }

  // Steps depend only on differences of gradients. Taken about the bias, those of the free
  // variables are near zero, where rounding costs least.
  void load_arrays(double bias) {
    origin_ = std::isfinite(bias) ? bias : 0;
    for (Index k = 0; k < length(active_); ++k) {
      gradient_[k] = static_cast<T>(variable(k).gradient - origin_);
      set_masks(k);
    }
  }

  GradientRange store_gradients() {
    GradientRange range;
    for (Index k = 0; k < length(active_); ++k) {
      variable(k).gradient = origin_ + gradient_[k];
      range.add(variable(k));
    }
    return range;
  }

  void set_masks(Index k) {
    up_mask_[k] = variable(k).in_up() ? 0 : -kInfinite;
    low_mask_[k] = variable(k).in_low() ? 0 : kInfinite;
  }

  void optimise_active() {
    load_arrays(0);
    while (take_stretch()) {
      const GradientRange range = store_gradients();
      shrink(range);
      const std::vector<Change> corrections = momentum_.extrapolate(variables_, active_);
      load_arrays(range.middle());
      for (const auto [v, amount] : corrections) {
        add_scaled(static_cast<T>(-amount), cache_.row(v), gradient_.data(), length(active_));
      }
    }
    store_gradients();
  }

  // Returns false once the active variables are optimal, or the steps are used up.
  bool take_stretch() {
    const Index stretch = std::max(kMinStretch, length(active_) / kVariablesPerStep);
    const Index end = std::min(steps_ + stretch, options_.max_steps);
    Index i = update_and_select_i(arrays(), T{0}, diagonal_.data(), diagonal_.data());
    while (steps_ < end) {
      if (i < 0) return false;
      const T* row_i = cache_.row(active_[i]);
      const auto [j, violation] = select_j(arrays(), i, row_i, tau_);
      if (j < 0 || violation <= options_.tol) return false;
      const auto step = static_cast<T>(move(i, j, row_i[j]));
      i = update_and_select_i(arrays(), step, row_i, cache_.row(active_[j]));
      if (++steps_ % kPollEvery == 0) poll(execution_);
    }
    return steps_ < options_.max_steps;
  }

  // Raises i and lowers j by the best amount that their bounds allow, and returns that amount.
  double move(Index i, Index j, T kernel_ij) {
    SmoVariable &up = variable(i), &low = variable(j);
    const double curvature = std::max(diagonal_[i] + diagonal_[j] - 2 * kernel_ij, tau_);
    const double room_up = up.upper - up.value, room_down = low.value - low.lower;
    const double step = std::min({(gradient_[i] - gradient_[j]) / curvature, room_up, room_down});
    up.value = step == room_up ? up.upper : up.value + step;
    low.value = step == room_down ? low.lower : low.value - step;
    set_masks(i);
    set_masks(j);
    return step;
  }

  // Sets aside variables at a bound that no partner could move.
  void shrink(const GradientRange& range) {
    Variables kept, positions;
    for (std::int32_t k = 0; k < length(active_); ++k) {
      const SmoVariable& x = variable(k);
      if ((x.in_up() && x.gradient >= range.min_low) ||
          (x.in_low() && x.gradient <= range.max_up)) {
        kept.push_back(active_[k]);
        positions.push_back(k);
      }
    }
    if (kept.empty() || length(kept) > kMaxShareKept * static_cast<double>(active_.size())) return;
    cache_.shrink(kept, positions);
    activate(std::move(kept));
  }

  void reconstruct_gradient(const std::vector<SmoVariable>& start) {
    Variables aside;
    std::vector<Change> changes;
    for (std::int32_t v = 0, k = 0; v < length(variables_); ++v) {
      if (k < length(active_) && active_[k] == v) {
        ++k;
      } else {
        variables_[v].gradient = start[v].gradient;
        aside.push_back(v);
      }
      const double change = variables_[v].value - start[v].value;
      if (change != 0) changes.push_back({v, change});
    }
    update_gradient(kernel_, changes, aside, variables_, execution_);
  }

  KernelRows<T>& kernel_;
  std::vector<SmoVariable>& variables_;
  const SmoOptions& options_;
  const Execution& execution_;
  RowCache<T> cache_;
  SmoMomentum momentum_;
  Variables active_;  // ascending; the arrays below follow it
  std::vector<T> gradient_, up_mask_, low_mask_, diagonal_;
  double origin_ = 0;  // of gradient_
  T tau_ = 0;          // the least curvature, as in LIBSVM; less is rounding error
  Index steps_ = 0;
};

}  // namespace

template <class T>
Index solve_smo(KernelRows<T>& kernel, std::vector<SmoVariable>& variables,
                const SmoOptions& options, Buffer<T>& cache_storage, const Execution& execution) {
  return Smo<T>(kernel, variables, options, cache_storage, execution).run();
}

template Index solve_smo(KernelRows<float>&, std::vector<SmoVariable>&, const SmoOptions&,
                         Buffer<float>&, const Execution&);
template Index solve_smo(KernelRows<double>&, std::vector<SmoVariable>&, const SmoOptions&,
                         Buffer<double>&, const Execution&);

}  // namespace pvcore
