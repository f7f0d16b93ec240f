// The stored form of a gallery: its model, then the enrolled samples.
#pragma once

#include "gallery/state.hpp"
#include "io/archive.hpp"

namespace pvcore {

void write_gallery(Writer& writer, const GalleryParts& parts);
/// Of any version. The parts refer to the reader's bytes.
GalleryParts read_gallery(Reader& reader);

}  // namespace pvcore
