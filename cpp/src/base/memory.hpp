// Says how much memory was wanted, where that is known beforehand.
#pragma once

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <new>

namespace pvcore {

/// It allocates nothing itself.
class OutOfMemory : public std::bad_alloc {
 public:
  OutOfMemory(double bytes, const char* purpose) {
    std::snprintf(message_, sizeof message_,
                  "this needs %.0f MB of memory for %s, which the system refuses",
                  std::ceil(bytes / (1 << 20)), purpose);
  }
  const char* what() const noexcept override { return message_; }

 private:
  char message_[160];
};

/// Throws now if the system would refuse that much later. The memory is never touched.
inline void require_memory(double bytes, const char* purpose) {
  constexpr double kLeastToTry = 1 << 25;  // Less would come from the heap, and disturb it.
  constexpr double kMostToTry = 0x1p60;
  if (bytes < kLeastToTry) return;
  void* volatile probe =
      bytes < kMostToTry ? std::malloc(static_cast<std::size_t>(bytes)) : nullptr;
  if (!probe) throw OutOfMemory(bytes, purpose);
  std::free(probe);
}

}  // namespace pvcore
