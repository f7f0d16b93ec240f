// Memory that has the layout of a file, so that a gallery can use a loaded file where it lies.
#pragma once

#include <cstring>
#include <memory>

#include "pvcore/matrix.hpp"

namespace pvcore {

constexpr Index kCacheLine = 64;

/// Uninitialised, and aligned to a cache line. Its parts may be shared out with `part_of`. It is no
/// Buffer: on a virtual machine, fresh huge pages took three to five times as long to fill.
inline std::shared_ptr<char> shared_bytes(Index size) {
  const std::shared_ptr<char[]> all(new char[static_cast<std::size_t>(size + kCacheLine)]);
  return {all, all.get() + kCacheLine - reinterpret_cast<std::uintptr_t>(all.get()) % kCacheLine};
}

inline std::shared_ptr<char> part_of(const std::shared_ptr<char>& bytes, Index offset) {
  return {bytes, bytes.get() + offset};
}

/// Between the host's byte order and the file's, for numbers of `width` bytes.
inline void convert_byte_order(char* bytes, std::size_t size, std::size_t width) {
  const std::uint16_t one = 1;
  if (*reinterpret_cast<const char*>(&one) == 1) return;
  for (std::size_t at = 0; at < size; at += width) std::reverse(bytes + at, bytes + at + width);
}

template <class T>
void load_numbers(const char* bytes, T* values, std::size_t count) {
  std::memcpy(values, bytes, count * sizeof(T));
  convert_byte_order(reinterpret_cast<char*>(values), count * sizeof(T), sizeof(T));
}

template <class T>
void store_numbers(const T* values, char* bytes, std::size_t count) {
  std::memcpy(bytes, values, count * sizeof(T));
  convert_byte_order(bytes, count * sizeof(T), sizeof(T));
}

}  // namespace pvcore
