// The CRC-32 of zlib and PNG.
#pragma once

#include <cstdint>
#include <string_view>

namespace pvcore {

std::uint32_t crc32(std::string_view bytes);

}  // namespace pvcore
