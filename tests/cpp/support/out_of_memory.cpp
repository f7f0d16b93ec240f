#include "support/out_of_memory.hpp"

#include <cstdlib>
#include <new>

namespace {

thread_local long n_left = -1;  // negative for no limit

bool may_allocate() { return n_left < 0 || (n_left > 0 && n_left-- > 0); }

}  // namespace

#ifdef PVCORE_WRAP_MALLOC  // Then operator new counts twice, which only repeats a failure.
extern "C" void* __real_malloc(std::size_t size);
extern "C" void* __wrap_malloc(std::size_t size) {
  return may_allocate() ? __real_malloc(size) : nullptr;
}
#endif

// Every form is replaced, because a sanitizer's own would not match ours.
void* operator new(std::size_t size, const std::nothrow_t&) noexcept {
  return may_allocate() ? std::malloc(size ? size : 1) : nullptr;
}
void* operator new(std::size_t size) {
  if (void* block = operator new(size, std::nothrow)) return block;
  throw std::bad_alloc();
}
void* operator new[](std::size_t size) { return operator new(size); }
void* operator new[](std::size_t size, const std::nothrow_t&) noexcept {
  return operator new(size, std::nothrow);
}
void operator delete(void* block) noexcept { std::free(block); }
void operator delete(void* block, std::size_t) noexcept { std::free(block); }
void operator delete[](void* block) noexcept { std::free(block); }
void operator delete[](void* block, std::size_t) noexcept { std::free(block); }

namespace pvcore::testing {

bool runs_out_of_memory(long n_allocations, const std::function<void()>& call) {
  struct Limit {
    ~Limit() { n_left = -1; }
  } const limit;
  n_left = n_allocations;
  try {
    call();
  } catch (const std::bad_alloc&) {
    return true;
  }
  return false;
}

}  // namespace pvcore::testing
