// parallel_for, on OpenMP or on the library's own pool, whichever this build has.
#include <doctest/doctest.h>

#include <atomic>
#include <chrono>
#include <stdexcept>
#include <thread>
#include <vector>

#include "base/parallel.hpp"
#include "base/thread_pool.hpp"

#ifdef __linux__
#include <sys/wait.h>
#include <unistd.h>
#endif

namespace pvcore {
namespace {

Execution on_threads(int count) {
  Execution execution;
  execution.n_threads = count;
  return execution;
}

// Each task waits for all the others, so it takes that many threads at once, with distinct numbers.
bool tasks_meet(int count) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(30);
  const int everyone = (1 << count) - 1;
  std::atomic<int> present{0};
  parallel_for(count, on_threads(count), [&](Index, int worker) {
    present |= 1 << worker;
    while (present != everyone && std::chrono::steady_clock::now() < deadline) {
      std::this_thread::yield();
    }
  });
  return present == everyone && std::chrono::steady_clock::now() < deadline;
}

bool runs_each_task_once(Index n_tasks, int n_threads) {
  std::vector<int> runs(n_tasks), by_worker(n_threads);
  parallel_for(n_tasks, on_threads(n_threads), [&](Index task, int worker) {
    ++runs[task];
    ++by_worker.at(worker);
  });
  return runs == std::vector<int>(n_tasks, 1);
}

TEST_CASE("parallel_for uses every thread that it is given") {
  for (const int count : {2, 5, 3}) CHECK(tasks_meet(count));
}

TEST_CASE("parallel_for polls on the calling thread, and carries exceptions to it") {
  Execution execution = on_threads(3);
  std::atomic<int> n_polls{0}, n_elsewhere{0};
  execution.poll = [&, caller = std::this_thread::get_id()] {
    ++(std::this_thread::get_id() == caller ? n_polls : n_elsewhere);
  };
  parallel_for(100, execution, [](Index, int) {});
  CHECK(n_polls > 0);
  CHECK(n_elsewhere == 0);
  const auto fail = [](Index task, int) {
    if (task == 50) throw std::range_error("in a task");
  };
  CHECK_THROWS_AS(parallel_for(100, execution, fail), std::range_error);
  CHECK(tasks_meet(3));
}

TEST_CASE("calls of parallel_for may overlap and nest") {
  std::atomic<int> n_wrong{0};
  std::vector<std::thread> callers;
  for (int n_threads = 2; n_threads <= 4; ++n_threads) {
    callers.emplace_back([&, n_threads] {
      for (Index n_tasks = 0; n_tasks < 30; ++n_tasks) {
        parallel_for(2, on_threads(n_threads),
                     [&](Index, int) { n_wrong += !runs_each_task_once(n_tasks, n_threads); });
      }
    });
  }
  for (std::thread& caller : callers) caller.join();
  CHECK(n_wrong == 0);
}

TEST_CASE("parallel_for keeps its threads and its exceptions within one region") {
  in_one_region(on_threads(3), [] {
    CHECK(tasks_meet(3));
    in_one_region(on_threads(2), [] { CHECK(tasks_meet(2)); });
    CHECK(runs_each_task_once(100, 5));
  });
  const auto fail = [] {
    parallel_for(9, on_threads(3), [](Index, int) { throw std::range_error("in a task"); });
  };
  CHECK_THROWS_AS(in_one_region(on_threads(3), fail), std::range_error);
  CHECK(tasks_meet(4));
}

// Neither qemu-user nor ThreadSanitizer lets a forked child start threads.
#if defined(__linux__) && defined(__x86_64__) && !defined(__SANITIZE_THREAD__)
TEST_CASE("parallel_for has its threads on both sides of a fork") {
  REQUIRE(tasks_meet(3));
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    _exit(tasks_meet(3) ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  CHECK(status == 0);
  CHECK(tasks_meet(3));
}
#endif

}  // namespace
}  // namespace pvcore
