#include "io/freshness.hpp"

#include <algorithm>

#include "gallery/origin.hpp"
#include "io/envelope.hpp"

namespace pvcore {

bool is_unchanged(const std::filesystem::path& path, const Gallery& gallery) {
  const std::optional<Stamp> found = stamp_of_gallery_at(path);
  const Origin::Stamps known = origin_of(gallery).stamps();
  return std::any_of(known.begin(), known.end(), [&](auto file) { return file.second == found; });
}

}  // namespace pvcore
