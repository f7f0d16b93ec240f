#include "choice/side_by_side.hpp"

#include <atomic>
#include <chrono>
#include <future>

namespace pvcore {

void side_by_side(Index n_jobs, const Execution& execution,
                  const std::function<void(Index, const Execution&)>& body) {
  constexpr std::chrono::milliseconds kPollInterval{20};
  const int cores = thread_count(execution);
  // With the whole machine, an odd job shares the cores instead of running alone after the others.
  const Index at_once = cores > 1 && cores == thread_count({}) && n_jobs == cores + 1
                            ? n_jobs
                            : std::min<Index>(n_jobs, cores);
  std::atomic<Index> next{0};
  std::atomic<bool> has_failed{false};
  std::exception_ptr error;
  const auto guarded = [&](const auto& work) {
    try {
      work();
    } catch (...) {
      if (!has_failed.exchange(true)) error = std::current_exception();
    }
  };
  Execution share = execution;
  share.n_threads = std::max(1, cores / static_cast<int>(std::max<Index>(at_once, 1)));
  share.poll = [&] {
    if (has_failed) throw std::runtime_error("abandoned");
  };
  const auto take_jobs = [&] {
    for (Index job; !has_failed && (job = next++) < n_jobs;) guarded([&] { body(job, share); });
  };
  std::vector<std::future<void>> workers;
  workers.reserve(at_once);
  try {
    while (at_once > 1 && static_cast<Index>(workers.size()) < at_once) {
      workers.push_back(std::async(std::launch::async, take_jobs));
    }
  } catch (const std::system_error&) {  // The threads that the system allows take all the jobs.
  }
  for (const auto& worker : workers) {
    do {
      if (!has_failed) guarded([&] { poll(execution); });
    } while (worker.wait_for(kPollInterval) != std::future_status::ready);
  }
  if (error) std::rethrow_exception(error);
  for (Index job; (job = next++) < n_jobs;) body(job, execution);
}

}  // namespace pvcore
