// Losses of the margin u = label * f.
#pragma once

namespace pvcore {

enum class Loss {
  kHinge,        ///< max(0, 1 - u)
  kLog,          ///< ln(1 + e^-u)
  kSmoothHinge,  ///< 0 above 1, (1 - u)^2 / 2 between 0 and 1, 1/2 - u below
  kSquared,      ///< (1 - u)^2
};

}  // namespace pvcore
