// Lets threads read a gallery together, or one change it.
#pragma once

#include <cstdint>
#include <mutex>

namespace pvcore {

/// A shared mutex, with three things that the standard one lacks.
///
/// - Readers and changes take turns, so that neither can keep the other out for ever.
/// - A reader polls, which runs Python's signal handlers on its thread. They may read again, but a
///   change would wait for its own thread, and throws std::runtime_error instead.
/// - `fork` waits for a change under way, and the child forgets the threads that it lacks. Python
///   forks with the GIL held, so nothing may poll while it holds the mutex exclusively.
class GalleryMutex {
 public:
  void lock();
  void unlock();
  void lock_shared();
  void unlock_shared();

 private:
  void forget_parent_process();

  struct Users {
    int n_reading = 0;
    int n_waiting_to_read = 0;
    int n_waiting_to_change = 0;
    bool changing = false;
  };
  Users users_;
  std::uint64_t n_changes_ = 0;
  std::uint64_t n_forks_ = 0;  // when the users were counted
};

/// For the moment in which a reader touches what readers share. No fork happens while it is held.
std::unique_lock<std::mutex> brief_lock();

}  // namespace pvcore
