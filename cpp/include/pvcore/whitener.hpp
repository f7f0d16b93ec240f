// Preprocessing: centring, PCA, whitening and unit length.
#pragma once

#include <optional>

#include "pvcore/dataset.hpp"
#include "pvcore/term.hpp"

namespace pvcore {

/// Which covariance becomes the identity. Only kWithin reads the labels.
enum class Whitening { kNone, kTotal, kWithin };

/// The settings of `fit_whitener`.
struct WhitenerOptions {
  /// At most this many principal components; by default all with any variance.
  std::optional<Index> n_components;
  Whitening whiten = Whitening::kWithin;
  /// Added to the covariance's eigenvalues, as a multiple of their mean.
  double ridge = 1;
  bool unit_length = true;
};

/// A sample counts once or, with listed pairs, once for each pair that it is in.
FeatureMap fit_whitener(const Dataset& data, const WhitenerOptions& options = {},
                        const Execution& execution = {});

}  // namespace pvcore
