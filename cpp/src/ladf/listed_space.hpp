// Linear LADF on listed pairs that share few samples. With s = x + y and t = x - y,
//   f = s'(A + B)s / 4 + t'(A - B)t / 4 + c's,
// and the learned A + B and A - B are the sums of coefficient * s s' / 2 and coefficient * t t'
// / 2. These products are all symmetric, and take a quarter of the work of those over the samples.
#pragma once

#include "ladf/space.hpp"

namespace pvcore {

std::unique_ptr<Space> listed_space(const LadfProblem& problem);

}  // namespace pvcore
