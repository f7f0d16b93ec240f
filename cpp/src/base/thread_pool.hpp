// Hands parallel_for's work to waiting threads. They are the pool's own where the compiler has no
// OpenMP 4, as with MSVC and Apple Clang, and OpenMP's within in_one_region.
#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <vector>

#include "pvcore/execution.hpp"

namespace pvcore {

/// A caller never waits for a thread to become free, only for those that have joined its job. So
/// calls may overlap and nest, and a thread that the system has set aside holds nobody up.
class ThreadPool {
 public:
  /// Runs work(0) on this thread, and meanwhile work(1) to work(n_threads - 1) on those that are
  /// free. Any but the first may be left out, so each must take tasks until none remain. `work`
  /// must not throw.
  void run(int n_threads, const std::function<void(int)>& work);

  /// Lends this thread to the pool until it is dismissed.
  void serve();
  void dismiss();

  /// Starts threads until `count` serve, or the system allows no more. The pool must then never be
  /// destroyed.
  void start_threads(int count);

 private:
  struct Job;
  void close(const Job& job);

  std::mutex mutex_;
  std::condition_variable job_posted_, job_finished_;
  std::vector<Job*> open_jobs_;  // those with room for another thread, oldest first
  std::atomic<bool> has_work_{false}, dismissed_{false};
  int n_started_ = 0;
};

/// Runs `solver`, whose many short calls of parallel_for then share one OpenMP region. At the end
/// of each region OpenMP spins until every thread has arrived, which on a busy host takes longer
/// than the work.
void in_one_region(const Execution& execution, const std::function<void()>& solver);

}  // namespace pvcore
