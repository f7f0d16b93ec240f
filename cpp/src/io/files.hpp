// Reading and replacing files. Every failure is a std::filesystem::filesystem_error.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace pvcore {

/// The first `size` bytes, or all of a shorter file.
std::string read_start(const std::filesystem::path& path, std::uintmax_t size);

/// Writes a temporary file beside `path`, flushes it to the disk, and renames it. A symbolic link
/// is followed, and an existing file's permissions are kept.
void replace_file(const std::filesystem::path& path, std::string_view bytes);

}  // namespace pvcore
