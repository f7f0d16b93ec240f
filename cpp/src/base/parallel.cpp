#include "base/parallel.hpp"

#include <atomic>
#include <exception>

#include "base/checks.hpp"

#ifdef _OPENMP
#include <omp.h>
#if defined(__GNUC__) && !defined(__clang__) && defined(__unix__)
#include <pthread.h>
#define PVCORE_LIBGOMP
#endif
#endif

namespace pvcore {
namespace {

constexpr int kMaxThreads = 1024;

#ifdef PVCORE_LIBGOMP
// A forked child would wait for ever on libgomp's pool, whose threads it does not inherit.
// Releasing the pool just before a fork lets both processes start a new one.
[[maybe_unused]] const int kForkHandler =
    pthread_atfork([] { omp_pause_resource_all(omp_pause_hard); }, nullptr, nullptr);
#endif

}  // namespace

int thread_count(const Execution& execution) {
  require(execution.n_threads >= 0 && execution.n_threads <= kMaxThreads,
          "n_threads must be between 1 and ", kMaxThreads, ", not ", execution.n_threads);
#ifdef _OPENMP
  return execution.n_threads ? execution.n_threads : omp_get_max_threads();
#else
  return 1;
#endif
}

void parallel_for(Index n_tasks, const Execution& execution,
                  const std::function<void(Index, int)>& body) {
  const int n_threads = thread_count(execution);
  if (n_threads == 1 || n_tasks <= 1) {
    for (Index task = 0; task < n_tasks; ++task) {
      poll(execution);
      body(task, 0);
    }
    return;
  }
#ifdef _OPENMP
  std::atomic<Index> next{0};
  std::atomic<bool> failed{false};
  std::exception_ptr error;
  // Always the whole team: libgomp ends and restarts threads when the team's size changes.
#pragma omp parallel num_threads(n_threads)
  {
    const int worker = omp_get_thread_num();
    try {
      while (!failed) {
        if (worker == 0) poll(execution);  // even if the others have taken every task
        const Index task = next++;
        if (task >= n_tasks) break;
        body(task, worker);
      }
    } catch (...) {
      if (!failed.exchange(true)) error = std::current_exception();
    }
  }
  if (error) std::rethrow_exception(error);
#endif
}

}  // namespace pvcore
