#include "solvers/smo.hpp"

#include <numeric>

#include "base/loops.hpp"
#include "base/parallel.hpp"
#include "solvers/row_cache.hpp"
#include "solvers/smo_loops.hpp"

namespace pvcore {
namespace {

constexpr Index kShrinkEvery = 500;  // steps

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
      shrunk = options_.restore_shrunk && active_.size() < variables_.size();
      if (shrunk) restore_slopes(start);
    }
    return steps_;
  }

 private:
  static constexpr T kInfinite = std::numeric_limits<T>::infinity();

  SmoVariable& variable(Index position) { return variables_[active_[position]]; }

  SmoArrays<T> arrays() {
    return {slope_.data(), rise_mask_.data(), fall_mask_.data(), diagonal_.data(), length(active_)};
  }

  void activate(Variables active) {
    active_ = std::move(active);
    for (auto* array : {&slope_, &rise_mask_, &fall_mask_, &diagonal_})
      array->resize(active_.size());
    for (Index k = 0; k < length(active_); ++k) {
      slope_[k] = static_cast<T>(variable(k).slope);
      diagonal_[k] = kernel_.diagonal(active_[k]);
      set_masks(k);
    }
    const T largest = *std::max_element(diagonal_.begin(), diagonal_.end());
    flat_ = std::max(largest * std::numeric_limits<T>::epsilon(), T{1e-30f});
    cache_.select(active_);
  }

  void set_masks(Index k) {
    rise_mask_[k] = variable(k).can_rise() ? 0 : -kInfinite;
    fall_mask_[k] = variable(k).can_fall() ? 0 : kInfinite;
  }

  Index steepest_rising() {
    return update_and_choose_rising(arrays(), T{0}, diagonal_.data(), diagonal_.data());
  }

  void optimise_active() {
    for (Index i = steepest_rising(); i >= 0 && steps_ < options_.max_steps;) {
      const T* row_i = cache_.row(active_[i]);
      const auto [j, violation] = choose_falling(arrays(), i, row_i, flat_);
      if (j < 0 || violation <= options_.tol) break;
      const auto step = static_cast<T>(move(i, j, row_i[j]));
      i = update_and_choose_rising(arrays(), step, row_i, cache_.row(active_[j]));
      if (++steps_ % 64 == 0) poll(execution_);
      if (steps_ % kShrinkEvery == 0 && shrink()) i = steepest_rising();
    }
  }

  // Raises i and lowers j by the best amount that their bounds allow, and returns that amount.
  double move(Index i, Index j, T kernel_ij) {
    SmoVariable &rising = variable(i), &falling = variable(j);
    const double curvature = std::max(diagonal_[i] + diagonal_[j] - 2 * kernel_ij, flat_);
    const double headroom = rising.upper - rising.value, legroom = falling.value - falling.lower;
    const double step = std::min({(slope_[i] - slope_[j]) / curvature, headroom, legroom});
    rising.value = step == headroom ? rising.upper : rising.value + step;
    falling.value = step == legroom ? falling.lower : falling.value - step;
    set_masks(i);
    set_masks(j);
    return step;
  }

  // Sets aside variables at a bound that no partner could move, once there are enough of them to
  // repay the loss of the cached rows.
  bool shrink() {
    T highest = -kInfinite, lowest = kInfinite;
    for (Index k = 0; k < length(active_); ++k) {
      highest = std::max(highest, slope_[k] + rise_mask_[k]);
      lowest = std::min(lowest, slope_[k] + fall_mask_[k]);
    }
    Variables kept;
    for (Index k = 0; k < length(active_); ++k) {
      variable(k).slope = slope_[k];
      if (slope_[k] + rise_mask_[k] >= lowest || slope_[k] + fall_mask_[k] <= highest) {
        kept.push_back(active_[k]);
      }
    }
    if (kept.empty() || 4 * kept.size() > 3 * active_.size()) return false;
    activate(std::move(kept));
    return true;
  }

  // The slope of a variable that was set aside is its slope at the start, less K (x - x_start).
  void restore_slopes(const std::vector<SmoVariable>& start) {
    const Index n = length(variables_);
    Variables aside, moved;
    for (std::int32_t v = 0, k = 0; v < n; ++v) {
      if (k < length(active_) && active_[k] == v) {
        variables_[v].slope = slope_[k++];
      } else {
        variables_[v].slope = start[v].slope;
        aside.push_back(v);
      }
      if (variables_[v].value != start[v].value) moved.push_back(v);
    }
    kernel_.select(aside);
    const Blocks parts(length(moved), std::max<Index>(256, length(moved) / 64));
    std::vector<std::vector<T>> sums(parts.count(), std::vector<T>(aside.size()));
    parallel_for(parts.count(), execution_, [&](Index part, int) {
      std::vector<T> row(aside.size());
      for (Index k = parts[part].first; k < parts[part].end(); ++k) {
        kernel_.fill(moved[k], row.data());
        const auto change = static_cast<T>(variables_[moved[k]].value - start[moved[k]].value);
        add_scaled(change, row.data(), sums[part].data(), length(aside));
      }
    });
    for (const std::vector<T>& sum : sums) {
      for (Index k = 0; k < length(aside); ++k) variables_[aside[k]].slope -= sum[k];
    }
  }

  KernelRows<T>& kernel_;
  std::vector<SmoVariable>& variables_;
  const SmoOptions& options_;
  const Execution& execution_;
  RowCache<T> cache_;
  Variables active_;  // ascending; the arrays below follow it
  std::vector<T> slope_, rise_mask_, fall_mask_, diagonal_;
  T flat_ = 0;  // less curvature than this is rounding error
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
