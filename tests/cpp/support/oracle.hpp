// The formulas of the headers, one number at a time.
#pragma once

#include <vector>

#include "pvcore/model.hpp"

namespace pvcore::testing {

using Values = std::vector<double>;

double plain_kernel(const Kernel& kernel, const Values& x, const Values& y);
Values plain_map(const FeatureMap& map, Values x);
double plain_score(const Model& model, Samples x, Samples y);

/// The largest difference, as a share of the largest expected value. NaN if any value is.
double mismatch(const Values& actual, const Values& expected);

}  // namespace pvcore::testing
