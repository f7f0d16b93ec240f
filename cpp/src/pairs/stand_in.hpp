// A sample of whole people that does not depend on how the data are divided into parts.
#pragma once

#include "pvcore/dataset.hpp"

namespace pvcore {

/// The first kStandInSamples in `sampling_order`. Smaller sets stay as they are, and so do listed
/// pairs and pairs within groups.
Dataset stand_in(const Dataset& data);

}  // namespace pvcore
