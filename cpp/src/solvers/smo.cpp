#include "solvers/smo.hpp"

#include <numeric>

#include "base/loops.hpp"
#include "base/parallel.hpp"
#include "solvers/row_cache.hpp"
#include "solvers/smo_loops.hpp"

namespace pvcore {
namespace {

// Steps between attempts to shrink. One costs about as much as a few steps.
constexpr Index kShrinkEvery = 500;
// Shrinking empties the row cache, which pays only if it keeps no more than this share.
constexpr double kMaxShareKept = 0.75;
constexpr Index kPollEvery = 64;  // steps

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
    for (auto* array : {&gradient_, &up_mask_, &low_mask_, &diagonal_})
      array->resize(active_.size());
    for (Index k = 0; k < length(active_); ++k) {
      gradient_[k] = static_cast<T>(variable(k).gradient);
      diagonal_[k] = kernel_.diagonal(active_[k]);
      set_masks(k);
    }
    const T largest = *std::max_element(diagonal_.begin(), diagonal_.end());
    tau_ = std::max(largest * std::numeric_limits<T>::epsilon(), T{1e-30f});
    cache_.select(active_);
  }

  void set_masks(Index k) {
    up_mask_[k] = variable(k).in_up() ? 0 : -kInfinite;
    low_mask_[k] = variable(k).in_low() ? 0 : kInfinite;
  }

  Index select_i() {
    return update_and_select_i(arrays(), T{0}, diagonal_.data(), diagonal_.data());
  }

  void optimise_active() {
    for (Index i = select_i(); i >= 0 && steps_ < options_.max_steps;) {
      const T* row_i = cache_.row(active_[i]);
      const auto [j, violation] = select_j(arrays(), i, row_i, tau_);
      if (j < 0 || violation <= options_.tol) break;
      const auto step = static_cast<T>(move(i, j, row_i[j]));
      i = update_and_select_i(arrays(), step, row_i, cache_.row(active_[j]));
      if (++steps_ % kPollEvery == 0) poll(execution_);
      if (steps_ % kShrinkEvery == 0 && shrink()) i = select_i();
    }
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
  bool shrink() {
    T max_up = -kInfinite, min_low = kInfinite;
    for (Index k = 0; k < length(active_); ++k) {
      max_up = std::max(max_up, gradient_[k] + up_mask_[k]);
      min_low = std::min(min_low, gradient_[k] + low_mask_[k]);
    }
    Variables kept;
    for (Index k = 0; k < length(active_); ++k) {
      variable(k).gradient = gradient_[k];
      if (gradient_[k] + up_mask_[k] >= min_low || gradient_[k] + low_mask_[k] <= max_up) {
        kept.push_back(active_[k]);
      }
    }
    if (kept.empty() || length(kept) > kMaxShareKept * static_cast<double>(active_.size())) return false;
    activate(std::move(kept));
    return true;
  }

  void reconstruct_gradient(const std::vector<SmoVariable>& start) {
    Variables aside;
    std::vector<Change> changes;
    for (std::int32_t v = 0, k = 0; v < length(variables_); ++v) {
      if (k < length(active_) && active_[k] == v) {
        variables_[v].gradient = gradient_[k++];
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
  Variables active_;  // ascending; the arrays below follow it
  std::vector<T> gradient_, up_mask_, low_mask_, diagonal_;
  T tau_ = 0;  // the least curvature, as in LIBSVM; less is rounding error
  Index steps_ = 0;
};

}  // namespace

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

template void update_gradient(KernelRows<float>&, const std::vector<Change>&, const Variables&, std::vector<SmoVariable>&, const Execution&);
template void update_gradient(KernelRows<double>&, const std::vector<Change>&, const Variables&, std::vector<SmoVariable>&, const Execution&);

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
