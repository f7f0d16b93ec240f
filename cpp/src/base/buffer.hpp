// Large scratch memory.
#pragma once

#include <cstdint>
#include <memory>

#include "pvcore/matrix.hpp"

#ifdef __linux__
#include <sys/mman.h>
#endif

namespace pvcore {

/// Uninitialised, so that only the part in use takes memory. On huge pages where the system has
/// them: faulting in small pages can cost as much as computing their contents.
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
#ifdef MADV_HUGEPAGE
    constexpr std::uintptr_t kPage = 1 << 21;
    const auto first = (reinterpret_cast<std::uintptr_t>(data()) + kPage - 1) / kPage * kPage;
    const auto end = reinterpret_cast<std::uintptr_t>(data() + size) / kPage * kPage;
    if (end > first) madvise(reinterpret_cast<void*>(first), end - first, MADV_HUGEPAGE);
#endif
    return data();
  }

 private:
  std::unique_ptr<T[]> values_;
  Index capacity_ = 0;
};

}  // namespace pvcore
