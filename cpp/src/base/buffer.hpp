// Large scratch memory.
#pragma once

#include <cstdint>
#include <memory>

#include "pvcore/matrix.hpp"

#ifdef __linux__
#include <sys/mman.h>
#endif

namespace pvcore {

/// Starts to bring a cache line from memory.
inline void prefetch_line([[maybe_unused]] const void* address) {
#ifdef __GNUC__
  __builtin_prefetch(address);
#endif
}

/// For memory not yet touched: faulting in small pages can cost as much as computing their
/// contents.
template <class T>
void ask_for_huge_pages([[maybe_unused]] T* values, [[maybe_unused]] Index size) {
#ifdef MADV_HUGEPAGE
  constexpr std::uintptr_t kPage = 1 << 21;
  const auto first = (reinterpret_cast<std::uintptr_t>(values) + kPage - 1) / kPage * kPage;
  const auto end = reinterpret_cast<std::uintptr_t>(values + size) / kPage * kPage;
  if (end > first) madvise(reinterpret_cast<void*>(first), end - first, MADV_HUGEPAGE);
#endif
}

/// Uninitialised, so that only the part in use takes memory, and on huge pages.
template <class T>
class Buffer {
 public:
  T* data() const { return values_.get(); }

  /// Makes room for `size` values; what it held may be lost.
  T* reserve(Index size) {
    if (size <= capacity_) return data();
    values_.reset();
    capacity_ = 0;
    values_.reset(new T[static_cast<std::size_t>(size)]);
    capacity_ = size;
    ask_for_huge_pages(data(), size);
    return data();
  }

 private:
  std::unique_ptr<T[]> values_;
  Index capacity_ = 0;
};

}  // namespace pvcore
