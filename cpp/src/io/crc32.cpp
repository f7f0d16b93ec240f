#include "io/crc32.hpp"

#include <algorithm>
#include <array>
#include <cstring>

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

std::uint32_t remainder_by_table(const void* bytes, std::size_t size, std::uint32_t crc) {
  const auto* next = static_cast<const unsigned char*>(bytes);
  const auto* const end = next + size;
  for (; end - next >= 8; next += 8) {
    std::uint32_t sum = 0;
    for (int k = 0; k < 4; ++k) {
      sum ^=
          kRemainders[7 - k][(next[k] ^ (crc >> 8 * k)) & 0xFF] ^ kRemainders[3 - k][next[k + 4]];
    }
    crc = sum;
  }
  for (; next != end; ++next) crc = (crc >> 8) ^ kRemainders[0][(crc ^ *next) & 0xFF];
  return crc;
}

// The CRC's polynomial divides x^300 + x^155 + x^117 + x^89 + 1, and so its 64th power, in which
// each x stands for a word. So a word may be cleared by adding it to those 145, 183, 211 and 300
// words later. That takes only XOR, which vectorises, and leaves the table the last 300 words.
constexpr std::size_t kLag = 300, kPassWords = 2048;

}  // namespace

std::uint32_t crc32(std::string_view bytes, std::uint32_t so_far) {
  using Word = std::uint64_t;
  if (bytes.size() < 2 * kLag * sizeof(Word)) {
    return ~remainder_by_table(bytes.data(), bytes.size(), ~so_far);
  }
  Word cleared[kLag + kPassWords] = {};  // the last kLag of the pass before, and then this one's
  Word* const words = cleared + kLag;
  const auto carried = [&](std::size_t i) {
    const Word* word = words + i;
    return word[-145] ^ word[-183] ^ word[-211] ^ word[-300];
  };
  for (std::uint32_t start = ~so_far; bytes.size() >= (kLag + 1) * sizeof(Word); start = 0) {
    const std::size_t count = std::min(kPassWords, bytes.size() / sizeof(Word) - kLag);
    std::memcpy(words, bytes.data(), count * sizeof(Word));
    bytes.remove_prefix(count * sizeof(Word));
    for (int k = 0; k < 4; ++k) reinterpret_cast<unsigned char*>(words)[k] ^= start >> 8 * k & 0xFF;
    for (std::size_t i = 0; i < count; ++i) words[i] ^= carried(i);
    std::memmove(cleared, cleared + count, kLag * sizeof(Word));
  }
  Word rest[kLag + 1];
  std::memcpy(rest, bytes.data(), bytes.size());
  std::fill_n(words, kLag, 0);
  for (std::size_t i = 0; i < kLag; ++i) rest[i] ^= carried(i);
  return ~remainder_by_table(rest, bytes.size(), 0);
}

}  // namespace pvcore
