// What surrounds the payload in every version: magic, version, kind and length, then a checksum.
#pragma once

#include "io/archive.hpp"

namespace pvcore {

enum class FileKind : std::uint32_t { kModel = 1, kGallery = 2 };

constexpr std::size_t kHeaderSize = 24;

/// A writer that awaits the payload.
Writer begin_envelope(FileKind kind);
std::string seal_envelope(Writer writer);

/// Judges a file by its first kHeaderSize bytes and its size, before the rest is read.
void check_header(std::string_view start, std::uint64_t file_size);

struct Contents {
  FileKind kind;
  std::string_view payload;
};

Contents open_envelope(std::string_view bytes);

}  // namespace pvcore
