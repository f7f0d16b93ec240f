// The stored form of a gallery: its model, then the enrolled samples.
#pragma once

#include "io/archive.hpp"

namespace pvcore {

void write_gallery(Writer& writer, const Gallery& gallery);
Gallery read_gallery(Reader& reader);

}  // namespace pvcore
