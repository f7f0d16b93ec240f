#include "support/allocations.hpp"

#include <algorithm>
#include <cstdlib>

#ifndef __has_feature
#define __has_feature(name) 0
#endif

namespace {

thread_local pvcore::testing::Allocations allocated;

[[maybe_unused]] void record_allocation(std::size_t size) {
  ++allocated.count;
  allocated.largest = std::max(allocated.largest, size);
}

}  // namespace

extern "C" {
#if defined(__SANITIZE_ADDRESS__) || __has_feature(address_sanitizer)
void __sanitizer_malloc_hook(const volatile void*, std::size_t size) { record_allocation(size); }
#elif defined(__GLIBC__) && !defined(__SANITIZE_THREAD__) && !__has_feature(thread_sanitizer)
void* __libc_malloc(std::size_t size);
void* __libc_memalign(std::size_t alignment, std::size_t size);

void* malloc(std::size_t size) noexcept {
  record_allocation(size);
  return __libc_malloc(size);
}
void* aligned_alloc(std::size_t alignment, std::size_t size) noexcept {
  record_allocation(size);
  return __libc_memalign(alignment, size);
}
#endif
}

namespace pvcore::testing {

bool can_watch_allocations() {
  static void* volatile block;
  return allocations_of([] { std::free(block = std::malloc(1)); }).count > 0;
}

Allocations allocations_of(const std::function<void()>& call) {
  allocated = {};
  call();
  return allocated;
}

}  // namespace pvcore::testing
