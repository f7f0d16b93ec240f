// Whether a gallery that was loaded must be loaded again.
#pragma once

#include <filesystem>

#include "pvcore/gallery.hpp"

namespace pvcore {

/// Whether the file still holds what `gallery` was loaded from or saved as. It reads a few bytes.
bool is_unchanged(const std::filesystem::path& path, const Gallery& gallery);

}  // namespace pvcore
