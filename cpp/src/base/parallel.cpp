#include "base/parallel.hpp"

#include <atomic>
#include <cstdlib>
#include <exception>
#include <thread>

#include "base/checks.hpp"
#include "base/thread_pool.hpp"

#ifdef _OPENMP
#include <omp.h>
#endif
#ifndef _WIN32
#include <pthread.h>
#endif

#if defined(_OPENMP) && defined(__ELF__) && !defined(__clang__)
// Only LLVM's and Intel's runtime has it. Conda and PyTorch put that in the place of GCC's.
extern "C" [[gnu::weak]] void kmp_set_defaults(const char*);
#endif

namespace pvcore {
namespace {

// More is surely a mistake, and OpenMP ends the process if the system refuses a thread.
constexpr int kMaxThreads = 1024;

// LLVM's OpenMP mends itself after a fork unless KMP_INIT_AT_FORK forbids it, as scikit-learn and
// joblib do. The child then inherits workers that are gone, and perhaps their locks. A thread needs
// neither if the runtime knows it already and it has no team, so the child keeps to that one.
std::atomic<ThreadSetting> llvm_threads{nullptr};
std::atomic<bool> is_confined_child{false};

[[maybe_unused]] void register_with_llvm() {
  if (const ThreadSetting exchange = llvm_threads) exchange(exchange(1));
}

[[maybe_unused]] void confine_child() {
  if (llvm_threads && std::getenv("KMP_INIT_AT_FORK")) is_confined_child = true;
}

#ifdef _OPENMP

bool runtime_is_llvm() {
#if defined(__clang__)
  return true;
#elif defined(__ELF__)
  return kmp_set_defaults != nullptr;
#else
  return false;
#endif
}

int exchange_openmp_threads(int count) {
  const int former = omp_get_max_threads();
  omp_set_num_threads(count);
  return former;
}

thread_local ThreadPool* open_region = nullptr;  // that of in_one_region, on its caller's thread

int default_thread_count() { return omp_get_max_threads(); }

void run_on_threads(int n_threads, const std::function<void(int)>& work) {
  if (open_region) return open_region->run(n_threads, work);
  // Always the whole team: libgomp ends and restarts threads when the team's size changes.
#pragma omp parallel num_threads(n_threads)
  work(omp_get_thread_num());
}

[[maybe_unused]] void before_fork() {
  if (runtime_is_llvm()) return note_llvm_openmp(exchange_openmp_threads);
#if defined(__GNUC__) && !defined(__clang__)
  // A child would wait for ever on libgomp's threads, which it does not inherit. Releasing them
  // lets both processes start new ones.
  omp_pause_resource_all(omp_pause_hard);
#endif
}

[[maybe_unused]] void after_fork_in_child() { open_region = nullptr; }

#else

// Never destroyed: joining threads while a library unloads deadlocks on Windows.
ThreadPool*& shared_pool() {
  static auto* pool = new ThreadPool;
  return pool;
}

// OMP_NUM_THREADS counts here too, since joblib and job schedulers share out cores by it.
int default_thread_count() {
  static const int count = [] {
    const char* setting = std::getenv("OMP_NUM_THREADS");
    const int requested = setting ? std::atoi(setting) : 0;
    const auto n_cores = static_cast<int>(std::thread::hardware_concurrency());
    return std::clamp(requested > 0 ? requested : n_cores, 1, kMaxThreads);
  }();
  return count;
}

void run_on_threads(int n_threads, const std::function<void(int)>& work) {
  shared_pool()->start_threads(n_threads - 1);
  shared_pool()->run(n_threads, work);
}

// The child must not inherit a static that another thread is still setting up.
[[maybe_unused]] void before_fork() { shared_pool(), default_thread_count(); }

// It has none of the pool's threads, and may inherit the pool's mutex held.
[[maybe_unused]] void after_fork_in_child() { shared_pool() = new ThreadPool; }

#endif

#ifndef _WIN32
[[maybe_unused]] const int kThreadsForkHandler =
    pthread_atfork([] { before_fork(), register_with_llvm(); }, nullptr,
                   [] { after_fork_in_child(), confine_child(); });
#endif

}  // namespace

void note_llvm_openmp(ThreadSetting exchange) { llvm_threads = exchange; }

int thread_count(const Execution& execution) {
  require(execution.n_threads >= 0 && execution.n_threads <= kMaxThreads,
          "n_threads must be between 1 and ", kMaxThreads, ", not ", execution.n_threads);
  if (is_confined_child) return 1;
  return execution.n_threads ? execution.n_threads : default_thread_count();
}

void in_one_region([[maybe_unused]] const Execution& execution,
                   const std::function<void()>& solver) {
#ifdef _OPENMP
  if (open_region || thread_count(execution) == 1) return solver();
  ThreadPool pool;
  std::exception_ptr error;
  run_on_threads(thread_count(execution), [&](int worker) {
    if (worker > 0) return pool.serve();
    open_region = &pool;
    try {
      solver();
    } catch (...) {
      error = std::current_exception();
    }
    open_region = nullptr;
    pool.dismiss();
  });
  if (error) std::rethrow_exception(error);
#else
  solver();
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
  std::atomic<Index> next{0};
  std::atomic<bool> failed{false};
  std::exception_ptr error;
  const auto take_tasks = [&](int worker) {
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
  };
  run_on_threads(n_threads, std::cref(take_tasks));
  if (error) std::rethrow_exception(error);
}

}  // namespace pvcore
