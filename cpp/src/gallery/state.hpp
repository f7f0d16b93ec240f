// A gallery as it is stored. Everything else in a GalleryState is rebuilt from these parts.
#pragma once

#include "pvcore/gallery.hpp"

namespace pvcore {

struct GalleryParts {
  Model model;
  Pooling pooling = Pooling::kMax;
  /// A row for each sample: its features after each term's map, side by side.
  Matrix features = {};
  std::vector<Index> ids = {};  ///< Ascending.
  std::vector<std::string> labels = {};
  Index next_id = 0;
  /// Of pooled scores, if the gallery was calibrated.
  std::optional<Decision> decision = {};
  std::map<std::string, std::string> notes = {};
};

/// A consistent copy, even while other threads change the gallery.
GalleryParts parts_of(const Gallery& gallery);

/// Throws std::invalid_argument if the parts do not fit together.
Gallery restore(GalleryParts parts);

}  // namespace pvcore
