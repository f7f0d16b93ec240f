#include "address_space.hpp"

#include "../src/base/parallel.hpp"

#ifdef __linux__
#include <sys/mman.h>
#include <sys/resource.h>
#endif

namespace pvcore::bindings {
namespace {

/// Its stack, the arena that malloc reserves for it, and a buffer for BLAS.
constexpr std::size_t kRoomPerThread = 128 * kMegabyte;

bool is_limited() {
#ifdef __linux__
  rlimit limit;
  return getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
#else
  return false;
#endif
}

}  // namespace

bool has_address_space([[maybe_unused]] std::size_t size) {
  if (!is_limited()) return true;
#ifdef __linux__
  void* const probe = mmap(nullptr, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (probe == MAP_FAILED) return false;
  munmap(probe, size);
#endif
  return true;
}

void start_threads_within_limit(Execution& execution) {
  thread_local int n_started = 1;  // OpenMP keeps a team for each calling thread.
  int n = thread_count(execution);
  if (n == 1 || n == n_started || !is_limited()) return;
  // The caller keeps a share too, or a new thread would cost it the memory for the work itself.
  while (n > n_started && !has_address_space((n - n_started + 1) * kRoomPerThread)) --n;
  Execution team;
  team.n_threads = execution.n_threads = n_started = n;
  parallel_for(n, team, [](Index, int) {});
}

}  // namespace pvcore::bindings
