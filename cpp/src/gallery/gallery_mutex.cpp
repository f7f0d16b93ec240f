#include "gallery/gallery_mutex.hpp"

#include <algorithm>
#include <condition_variable>
#include <new>
#include <stdexcept>
#include <utility>
#include <vector>

#ifndef _WIN32
#include <pthread.h>
#endif

namespace pvcore {
namespace {

/// Guards the counts of all galleries, so that one lock before a fork covers them all.
struct Monitor {
  std::mutex mutex;
  std::condition_variable changed;
  int n_changing = 0;
  int n_waiting_to_fork = 0;
  std::uint64_t n_forks = 0;  // between the first process and this one
};

Monitor& monitor() {
  static Monitor& only = *new Monitor;  // Never destroyed: other threads may outlive `main`.
  return only;
}

#ifndef _WIN32
void before_fork() {
  Monitor& all = monitor();
  std::unique_lock lock(all.mutex);
  ++all.n_waiting_to_fork;
  all.changed.wait(lock, [&] { return all.n_changing == 0; });
  lock.release();
}

void after_fork_in_parent() {
  Monitor& all = monitor();
  const std::lock_guard lock(all.mutex, std::adopt_lock);
  --all.n_waiting_to_fork;
  all.changed.notify_all();
}

void after_fork_in_child() {
  const std::uint64_t n_forks = monitor().n_forks + 1;
  (new (&monitor()) Monitor)->n_forks = n_forks;  // The old one lists waiters that are gone.
}

[[maybe_unused]] const int kForkHandlers =
    pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
#endif

/// Once for each lock_shared of this thread that is still in force.
thread_local std::vector<const GalleryMutex*> being_read;

int times_reading(const GalleryMutex* mutex) {
  return static_cast<int>(std::count(being_read.begin(), being_read.end(), mutex));
}

}  // namespace

std::unique_lock<std::mutex> brief_lock() { return std::unique_lock(monitor().mutex); }

void GalleryMutex::forget_parent_process() {
  if (n_forks_ == monitor().n_forks) return;
  n_forks_ = monitor().n_forks;
  users_ = {times_reading(this)};
}

void GalleryMutex::lock() {
  if (times_reading(this) > 0) {
    throw std::runtime_error(
        "the gallery cannot be changed from a signal handler or callback that interrupted a call "
        "on it: make the change after that call returns");
  }
  Monitor& all = monitor();
  std::unique_lock lock(all.mutex);
  forget_parent_process();
  ++users_.n_waiting_to_change;
  all.changed.wait(lock, [&] {
    return users_.n_reading == 0 && !users_.changing && all.n_waiting_to_fork == 0;
  });
  --users_.n_waiting_to_change;
  users_.changing = true;
  ++all.n_changing;
}

void GalleryMutex::unlock() {
  Monitor& all = monitor();
  const std::lock_guard lock(all.mutex);
  users_.changing = false;
  users_.n_reading = std::exchange(users_.n_waiting_to_read, 0);
  ++n_changes_;
  --all.n_changing;
  all.changed.notify_all();
}

void GalleryMutex::lock_shared() {
  Monitor& all = monitor();
  std::unique_lock lock(all.mutex);
  forget_parent_process();
  being_read.push_back(this);
  if (times_reading(this) > 1 || (!users_.changing && users_.n_waiting_to_change == 0)) {
    ++users_.n_reading;
    return;
  }
  ++users_.n_waiting_to_read;  // The next `unlock` lets it in.
  all.changed.wait(lock, [this, seen = n_changes_] { return n_changes_ != seen; });
}

void GalleryMutex::unlock_shared() {
  Monitor& all = monitor();
  const std::lock_guard lock(all.mutex);
  forget_parent_process();
  being_read.erase(std::find(being_read.begin(), being_read.end(), this));
  if (--users_.n_reading == 0) all.changed.notify_all();
}

}  // namespace pvcore
