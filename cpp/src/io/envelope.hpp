// What surrounds the payload in every version: magic, version, kind and length, then a checksum.
#pragma once

#include <filesystem>

#include "io/archive.hpp"

namespace pvcore {

enum class FileKind : std::uint32_t { kModel = 1, kGallery = 2, kCameraScaler = 3 };

constexpr std::size_t kHeaderSize = 24;

/// Writes a model or a gallery, the same each time that it is called.
using Payload = std::function<void(Writer&)>;

/// Tells a file's contents from those that it had before: its checksum, and its size below that.
using Stamp = std::uint64_t;

Stamp stamp_of(std::string_view bytes);
/// Nothing, unless the file starts as a gallery does, of any version and however damaged.
std::optional<Stamp> stamp_of_gallery_at(const std::filesystem::path& path);

std::uint64_t size_with_envelope(const Payload& payload);
Stamp write_envelope(FileKind kind, const Payload& payload, const Sink& sink);

/// Judges a file by its first kHeaderSize bytes and its size, before the rest is read.
void check_header(std::string_view start, std::uint64_t file_size);

struct Contents {
  FileKind kind;
  Reader payload;
};

/// What is read from the payload may keep a share in the file.
Contents open_envelope(const std::shared_ptr<char>& file, std::size_t size);

}  // namespace pvcore
