// Shared by the seeded fuzz test and the libFuzzer target.
#pragma once

#include <string>

namespace pvcore::testing {

/// Repairs a file's length and checksum, so that damage reaches the parser.
std::string resealed(std::string bytes);

/// Returns false if the bytes are refused. Otherwise uses what they hold, and throws unless that
/// survives saving and loading unchanged.
bool load_and_use(const std::string& bytes);

}  // namespace pvcore::testing
