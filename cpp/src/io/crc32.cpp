#include "io/crc32.hpp"

#include <array>

namespace pvcore {
namespace {

/// Entry [k][b] is the remainder of byte b followed by k zero bytes, so a step can take 8 bytes.
constexpr auto kRemainders = [] {
  std::array<std::array<std::uint32_t, 256>, 8> table{};
  for (std::uint32_t byte = 0; byte < 256; ++byte) {
    std::uint32_t crc = byte;
    for (auto& row : table) {
      for (int bit = 0; bit < 8; ++bit) crc = (crc >> 1) ^ (crc & 1 ? 0xEDB88320 : 0);
      row[byte] = crc;
    }
  }
  return table;
}();

}  // namespace

std::uint32_t crc32(std::string_view bytes, std::uint32_t so_far) {
  const auto* next = reinterpret_cast<const unsigned char*>(bytes.data());
  const auto* const end = next + bytes.size();
  std::uint32_t crc = ~so_far;
  for (; end - next >= 8; next += 8) {
    std::uint32_t sum = 0;
    for (int k = 0; k < 4; ++k) {
      sum ^=
          kRemainders[7 - k][(next[k] ^ (crc >> 8 * k)) & 0xFF] ^ kRemainders[3 - k][next[k + 4]];
    }
    crc = sum;
  }
  for (; next != end; ++next) crc = (crc >> 8) ^ kRemainders[0][(crc ^ *next) & 0xFF];
  return ~crc;
}

}  // namespace pvcore
