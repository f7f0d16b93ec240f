// A gallery as it is stored. Everything else in a GalleryState is rebuilt from these parts.
#pragma once

#include "gallery/probes.hpp"
#include "gallery/store_parts.hpp"

namespace pvcore {

/// Its lists, but for those of some ids, have an item for each sample.
struct GalleryParts {
  Model model;
  Pooling pooling = Pooling::kMax;
  std::vector<Index> ids = {};  ///< Ascending.
  Roster::Texts labels = {};
  LabelType label_type = LabelType::kStrings;
  Index next_id = 0;
  std::optional<StoreParts> samples = {};
  std::optional<StoreParts> pooled = {};  ///< If it pools: by the people's first ids.
  /// In their place, to be encoded: the samples as given, or else the z of each. Formats 1 and 2
  /// have the samples only under template pooling.
  RowSource inputs = {}, features = {};
  std::optional<Roster::Texts> cameras = {};         ///< If any sample has one.
  std::optional<std::vector<double>> weights = {};   ///< Under template pooling.
  std::optional<std::vector<Index>> blank_ids = {};  ///< If any sample was all zeros. Ascending.
  std::optional<std::vector<Index>> unvouched_ids = {};  ///< Likewise, for the other such samples.
  /// Of pooled scores, if the gallery was calibrated.
  std::optional<Decision> decision = {};
  std::optional<ProbeFindings> probes = {};
  std::map<std::string, std::string> notes = {};
};

/// The parts refer to the gallery's own rows, so changes wait until `use` returns.
void with_parts(const Gallery& gallery, const std::function<void(const GalleryParts&)>& use);

/// Throws std::invalid_argument if the parts do not fit together.
Gallery restore(GalleryParts parts);

}  // namespace pvcore
