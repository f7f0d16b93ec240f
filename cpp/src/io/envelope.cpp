#include "io/envelope.hpp"

#include "io/crc32.hpp"

namespace pvcore {
namespace {

/// As in PNG, the first and last bytes show up a transfer in text mode.
constexpr std::string_view kMagic = "\x89PVCORE\n";
constexpr std::uint32_t kVersion = 1;
constexpr std::size_t kLengthOffset = 16;
constexpr std::size_t kChecksumSize = 4;

}  // namespace

Writer begin_envelope(FileKind kind) {
  Writer writer;
  writer.numbers(kMagic.data(), kMagic.size());
  writer(kVersion, static_cast<std::uint32_t>(kind), std::uint64_t{0});
  return writer;
}

std::string seal_envelope(Writer writer) {
  Writer size;
  size(static_cast<std::uint64_t>(writer.bytes().size() + kChecksumSize));
  writer.bytes().replace(kLengthOffset, size.bytes().size(), size.bytes());
  writer(crc32(writer.bytes()));
  return std::move(writer.bytes());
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

Contents open_envelope(std::string_view bytes) {
  check_header(bytes, bytes.size());
  const std::string_view covered = bytes.substr(0, bytes.size() - kChecksumSize);
  require<FormatError>(Reader(bytes.substr(covered.size())).next<std::uint32_t>() == crc32(covered),
                       "the file is damaged: its checksum does not match");

  Reader header(bytes.substr(kMagic.size()));
  const auto version = header.next<std::uint32_t>();
  require<FormatError>(version > 0, "the file is damaged: it has format version 0");
  require<FormatError>(version <= kVersion, "the file has format version ", version,
                       ", but this release reads up to version ", kVersion, ": upgrade pvcore");
  const auto kind = static_cast<FileKind>(header.next<std::uint32_t>());
  require<FormatError>(kind == FileKind::kModel || kind == FileKind::kGallery,
                       "the file holds neither a model nor a gallery");
  return {kind, covered.substr(kHeaderSize)};
}

}  // namespace pvcore
