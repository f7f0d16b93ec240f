// Our headers after <windows.h> or, elsewhere, after the macros that it defines.
#ifdef _WIN32
#include <windows.h>
#else
#define far
#define FAR far
#endif

#include <doctest/doctest.h>

#include "pvcore/pvcore.hpp"

TEST_CASE("the false accept rate keeps its name after windows.h") {
  pvcore::OperatingPoint point{};
  const double FAR* rate = &point.far;
  point.far = 0.25;
  CHECK(*rate == 0.25);
}
