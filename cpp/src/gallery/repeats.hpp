// Samples that are given to a gallery a second time.
#pragma once

#include "gallery/roster.hpp"

namespace pvcore {

struct Repeated {
  /// For each new sample: the id that it gets, or that of the copy which its person has already.
  std::vector<Index> ids;
  /// Those that an earlier one of the new samples gives to somebody else.
  std::optional<InputProblem> shared = {};
};

/// The new samples have the ids that they would get as their keys. Throws if one of them is
/// enrolled under another label.
Repeated repeats_among(const std::vector<StoredRow>& rows, const std::vector<std::string>& labels,
                       const Roster& roster);

/// The probes of a calibration that are enrolled, or repeat an earlier one. They show nothing new.
std::optional<InputProblem> repeats_among(Samples probes, const Roster& roster,
                                          const Execution& execution);

}  // namespace pvcore
