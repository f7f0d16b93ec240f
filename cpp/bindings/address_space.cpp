#include "address_space.hpp"

#include <algorithm>
#include <optional>

#include "../src/base/parallel.hpp"

#ifdef __linux__
#include <sys/resource.h>
#include <unistd.h>

#include <fstream>
#endif

namespace pvcore::bindings {
namespace {

/// Its stack, the arena that malloc reserves for it, and a buffer for BLAS.
constexpr std::size_t kRoomPerThread = 128 * kMegabyte;

/// The bytes that the limit still allows, if there is one. They are read and not probed for, since
/// a probe would take them from other threads while it lasts.
std::optional<std::size_t> room_left() {
#ifdef __linux__
  rlimit limit;
  if (getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY) {
    std::size_t n_pages = 0;
    std::ifstream("/proc/self/statm") >> n_pages;
    return limit.rlim_cur - std::min<rlim_t>(limit.rlim_cur, n_pages * sysconf(_SC_PAGESIZE));
  }
#endif
  return {};
}

}  // namespace

bool has_address_space(std::size_t size) { return size <= room_left().value_or(size); }

void start_threads_within_limit(Execution& execution) {
  thread_local int n_started = 1;  // OpenMP keeps a team for each calling thread.
  int n = thread_count(execution);
  if (n == 1 || n == n_started || !room_left()) return;
  // The caller keeps a share too, or a new thread would cost it the memory for the work itself.
  while (n > n_started && !has_address_space((n - n_started + 1) * kRoomPerThread)) --n;
  Execution team;
  team.n_threads = execution.n_threads = n_started = n;
  parallel_for(n, team, [](Index, int) {});
}

}  // namespace pvcore::bindings
