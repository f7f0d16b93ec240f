// For whom a model errs.
#pragma once

#include <map>
#include <utility>

#include "pvcore/error_rates.hpp"

namespace pvcore {

/// They make 2,016 pairs, and an audit keeps counts for each sample and camera.
constexpr Index kMaxAuditedCameras = 64;

/// The errors at one threshold.
struct Audit {
  ErrorRates overall;
  /// By label, for the pairs whose samples are both in that group.
  std::map<Index, ErrorRates> groups;
  /// By the labels of two cameras, in ascending order, where they have pairs.
  std::map<std::pair<Index, Index>, ErrorRates> cameras;
};

/// Decides every pair of `data` as `predict` would, without keeping the scores. `groups` and
/// `cameras` are empty, or have a label for each of data.samples().
Audit audit(const Model& model, const Dataset& data, double threshold,
            Span<const Index> groups = {}, Span<const Index> cameras = {},
            const Execution& execution = {});

}  // namespace pvcore
