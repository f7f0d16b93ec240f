#include "io/envelope.hpp"

#include "io/crc32.hpp"
#include "io/files.hpp"

namespace pvcore {
namespace {

/// As in PNG, the first and last bytes show up a transfer in text mode.
constexpr std::string_view kMagic = "\x89PVCORE\n";
constexpr std::size_t kKindOffset = 12, kLengthOffset = 16;
constexpr std::size_t kChecksumSize = 4;

Stamp make_stamp(std::uint32_t checksum, std::uint64_t size) {
  return std::uint64_t{checksum} << 32 | static_cast<std::uint32_t>(size);
}

std::uint32_t first_number(std::string_view bytes) { return Reader(bytes).next<std::uint32_t>(); }

}  // namespace

Stamp stamp_of(std::string_view bytes) {
  return make_stamp(first_number(bytes.substr(bytes.size() - kChecksumSize)), bytes.size());
}

std::optional<Stamp> stamp_of_gallery_at(const std::filesystem::path& path) {
  const FileTurn turn(path);
  std::error_code absent;
  if (!is_regular_file(path, absent)) return {};
  FileReader file(path);
  const std::string start = file.read(0, kLengthOffset);
  if (start.size() < kLengthOffset || start.compare(0, kMagic.size(), kMagic) != 0 ||
      static_cast<FileKind>(first_number(start.substr(kKindOffset))) != FileKind::kGallery) {
    return {};
  }
  return make_stamp(first_number(file.read(file.size() - kChecksumSize, kChecksumSize)),
                    file.size());
}

std::uint64_t size_with_envelope(const Payload& payload) {
  Writer counter;
  payload(counter);
  return kHeaderSize + counter.size() + kChecksumSize;
}

Stamp write_envelope(FileKind kind, const Payload& payload, const Sink& sink) {
  std::uint32_t checksum = 0;
  Writer writer([&](std::string_view bytes) {
    checksum = crc32(bytes, checksum);
    sink(bytes);
  });
  const std::uint64_t size = size_with_envelope(payload);
  writer.numbers(kMagic.data(), kMagic.size());
  writer(kind == FileKind::kGallery ? kFormatVersion : 2, static_cast<std::uint32_t>(kind), size);
  payload(writer);
  writer.flush();
  const Stamp stamp = make_stamp(checksum, size);
  writer(std::uint32_t{checksum});
  writer.flush();
  return stamp;
}

void check_header(std::string_view start, std::uint64_t file_size) {
  require<FormatError>(start.substr(0, kMagic.size()) == kMagic.substr(0, start.size()),
                       "not a pvcore model or gallery: the signature is missing");
  require<FormatError>(start.size() >= kHeaderSize && file_size >= kHeaderSize + kChecksumSize,
                       "the file is truncated: it has only ", file_size, " bytes");
  const auto stated = Reader(start.substr(kLengthOffset)).next<std::uint64_t>();
  require<FormatError>(stated == file_size, "the file is ",
                       stated > file_size ? "truncated or damaged" : "damaged", ": it has ",
                       file_size, " bytes, but its header says ", stated);
}

Contents open_envelope(const std::shared_ptr<char>& file, std::size_t size) {
  const std::string_view bytes(file.get(), size);
  check_header(bytes, bytes.size());
  const std::string_view covered = bytes.substr(0, bytes.size() - kChecksumSize);
  require<FormatError>(first_number(bytes.substr(covered.size())) == crc32(covered),
                       "the file is damaged: its checksum does not match");

  Reader header(bytes.substr(kMagic.size()));
  const auto version = header.next<std::uint32_t>();
  require<FormatError>(version > 0, "the file is damaged: it has format version 0");
  require<FormatError>(version <= kFormatVersion, "the file has format version ", version,
                       ", but this release reads up to version ", kFormatVersion,
                       ": upgrade pvcore");
  const auto kind = static_cast<FileKind>(header.next<std::uint32_t>());
  require<FormatError>(kind >= FileKind::kModel && kind <= FileKind::kCameraScaler,
                       "the file holds neither a model nor a gallery");
  return {kind, Reader(covered.substr(kHeaderSize), version, file)};
}

}  // namespace pvcore
