// How a call runs, and what an iterative solver tells of its run.
#pragma once

#include <functional>
#include <limits>
#include <vector>

#include "pvcore/matrix.hpp"

namespace pvcore {

/// The threads and memory that a call may use, and a way to interrupt it.
struct Execution {
  /// 0 takes OpenMP's default.
  int n_threads = 0;
  /// Working memory for training, in MiB, beyond a few copies of the samples. A problem that
  /// cannot be streamed within it is refused.
  double memory_mb = 2048;
  /// Called often, on the calling thread. Throw from it to abandon the call.
  std::function<void()> poll = {};
};

/// Where an iterative solver stands after a step.
struct Progress {
  Index iteration;
  double objective;
};

/// Return false to stop: the solver then returns its current model, with Status::kCancelled.
using ProgressCallback = std::function<bool(const Progress&)>;

/// Why a solver ended. The model is usable in every case.
enum class Status {
  kConverged,
  kIterationLimit,
  kBadlyScaled,  ///< The features' scale or offset keeps the solver from its tolerance.
  kCancelled,
};

/// How an iterative solver's run went.
struct Report {
  Status status = Status::kIterationLimit;
  Index iterations = 0;
  double objective = std::numeric_limits<double>::quiet_NaN();
  /// Primal minus dual objective; NaN where the solver has no dual.
  double gap = std::numeric_limits<double>::quiet_NaN();
  /// The objective after each step, or after each working set of SMO.
  std::vector<double> history;
};

}  // namespace pvcore
