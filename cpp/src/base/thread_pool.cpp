#include "base/thread_pool.hpp"

#include <algorithm>
#include <chrono>
#include <thread>

namespace pvcore {
namespace {

// A thread stays awake for this long before it sleeps. Waking one can take a tenth of it, and a
// solver's next loop usually comes sooner.
constexpr std::chrono::microseconds kSpinTime{500};

template <class Condition>
void spin_until(const Condition& condition) {
  const auto deadline = std::chrono::steady_clock::now() + kSpinTime;
  while (!condition() && std::chrono::steady_clock::now() < deadline) std::this_thread::yield();
}

}  // namespace

struct ThreadPool::Job {
  const std::function<void(int)>& work;
  int n_threads;
  int next_worker = 1;
  std::atomic<int> n_running{0};  // of the pool's threads
};

void ThreadPool::run(int n_threads, const std::function<void(int)>& work) {
  Job job{work, n_threads};
  std::unique_lock lock(mutex_);
  open_jobs_.push_back(&job);
  has_work_ = true;
  lock.unlock();
  job_posted_.notify_all();

  work(0);

  lock.lock();
  close(job);
  lock.unlock();
  const auto finished = [&] { return job.n_running == 0; };
  spin_until(finished);
  lock.lock();
  job_finished_.wait(lock, finished);
}

void ThreadPool::close(const Job& job) {
  open_jobs_.erase(std::remove(open_jobs_.begin(), open_jobs_.end(), &job), open_jobs_.end());
  has_work_ = !open_jobs_.empty();
}

void ThreadPool::serve() {
  const auto called = [this] { return has_work_ || dismissed_; };
  for (;;) {
    spin_until(called);
    std::unique_lock lock(mutex_);
    job_posted_.wait(lock, called);
    if (dismissed_) return;
    Job& job = *open_jobs_.front();
    const int worker = job.next_worker++;
    if (job.next_worker >= job.n_threads) close(job);
    ++job.n_running;
    lock.unlock();
    job.work(worker);
    lock.lock();
    if (--job.n_running == 0) job_finished_.notify_all();
  }
}

void ThreadPool::dismiss() {
  const std::lock_guard lock(mutex_);
  dismissed_ = true;
  job_posted_.notify_all();
}

void ThreadPool::start_threads(int count) {
  const std::lock_guard lock(mutex_);
  try {
    for (; n_started_ < count; ++n_started_) std::thread([this] { serve(); }).detach();
  } catch (const std::exception&) {  // Jobs then run on fewer.
  }
}

}  // namespace pvcore
