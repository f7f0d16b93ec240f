// The CRC-32 of zlib and PNG.
#pragma once

#include <cstdint>
#include <string_view>

namespace pvcore {

/// `so_far` is the checksum of the bytes before these.
std::uint32_t crc32(std::string_view bytes, std::uint32_t so_far = 0);

}  // namespace pvcore
