// A libFuzzer target for the file loader. docs/file-format.md has the commands.
#include <cstdint>

#include "support/damage.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string bytes(data, data + size);
  pvcore::testing::load_and_use(bytes);
  pvcore::testing::load_and_use(pvcore::testing::resealed(bytes));
  return 0;
}
