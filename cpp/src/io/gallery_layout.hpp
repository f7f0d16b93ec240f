// The stored form of a gallery: its model, then the enrolled samples.
#pragma once

#include "gallery/state.hpp"
#include "io/archive.hpp"

namespace pvcore {

void write_gallery(Writer& writer, const GalleryParts& parts);
/// The parts refer to the reader's bytes.
GalleryParts read_gallery(Reader& reader);
GalleryParts read_version1_gallery(Reader& reader);

}  // namespace pvcore
