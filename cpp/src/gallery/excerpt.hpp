// Some people of a gallery that is kept elsewhere, as in a database, made into a gallery of their
// own. Whatever concerns only them then runs as it would on the whole.
#pragma once

#include "pvcore/gallery.hpp"

namespace pvcore {

/// All that thresholds depend on, beside the calibration and the people whom they are for.
struct Census {
  Index n_samples, n_people, n_pooled;
  const GalleryState* panel;  ///< It has at least the people of the panel.
};

/// The panel is the people on whom OwnShift measures: of those who are vouched for, so many with
/// the highest lots, and so many of those with several samples. It needs `least` people.
struct PanelSizes {
  Index people, pooled_people, least;
};
PanelSizes panel_sizes();
double lot_of(Index first_id);

/// What is stored with the samples. Each list has an item for each of them.
struct SampleRecords {
  std::vector<Index> ids;  ///< Ascending.
  std::vector<std::string> labels, cameras;
  std::vector<double> weights;
  std::vector<Index> standings;  ///< The numbers of Standing.
};

/// These samples, with the model, the pooling, the calibration and the notes of `settings`. Given
/// `whole`, it has the whole gallery's thresholds, and must not be changed.
Gallery excerpt(const Gallery& settings, Index next_id, const SampleRecords& records,
                Samples samples, std::optional<Census> whole, const Execution& execution);
/// The reverse. Throws if a sample was not kept as it was given.
std::pair<SampleRecords, Matrix> stored_samples(const Gallery& gallery);

Index next_id_of(const Gallery& gallery);

}  // namespace pvcore
