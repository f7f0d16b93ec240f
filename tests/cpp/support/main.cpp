// doctest's options, and --eigen to run without the BLAS that the library was built with.
#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>

#include <algorithm>
#include <string_view>

#include "pvcore/config.hpp"

int main(int argc, char** argv) {
  if (std::count(argv, argv + argc, std::string_view("--eigen"))) pvcore::set_blas({});
  return doctest::Context(argc, argv).run();
}
