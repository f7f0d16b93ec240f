#include "pvcore/io.hpp"

#include "gallery/origin.hpp"
#include "io/envelope.hpp"
#include "io/file_writer.hpp"
#include "io/files.hpp"
#include "io/gallery_layout.hpp"
#include "io/model_layout.hpp"
#include "io/path_lock.hpp"
#include "io/replaced_gallery.hpp"
#include "pvcore/adaptation.hpp"

namespace pvcore {
namespace {

/// A message names so many of the people who would be lost.
constexpr std::size_t kLostPeopleNamed = 5;

std::string bytes_of(FileKind kind, const Payload& payload) {
  std::string bytes;
  bytes.reserve(static_cast<std::size_t>(size_with_envelope(payload)));
  write_envelope(kind, payload, [&](std::string_view part) { bytes += part; });
  return bytes;
}

/// For everything but a gallery.
void write_file(FileKind kind, const Payload& payload, const std::filesystem::path& path) {
  FileWriter file(path);
  write_envelope(kind, payload, [&](std::string_view part) { file.write(part); });
  file.commit();
}

Stored read(FileKind kind, Reader& reader) {
  require<FormatError>(kind != FileKind::kCameraScaler, "the file holds a CameraScaler, which is ",
                       "neither a model nor a gallery: open it with CameraScaler.load, or in C++ ",
                       "with load_camera_scaler");
  if (kind == FileKind::kGallery) {
    GalleryParts parts = read_gallery(reader);
    reader.finish();
    return restore(std::move(parts));
  }
  Model model = reader.version() > 1 ? read_model(reader) : read_version1_model(reader);
  reader.finish();
  return model;
}

template <class Archive>
void scaler_fields(Archive& archive, Field<Archive, CameraScaler>& scaler) {
  archive.required("CAMS", scaler.cameras, scaler.means, scaler.scales, scaler.columns);
}

CameraScaler read_scaler(FileKind kind, Reader& reader) {
  require<FormatError>(kind == FileKind::kCameraScaler,
                       "the file holds a model or a gallery, not a CameraScaler");
  CameraScaler scaler;
  scaler_fields(reader, scaler);
  reader.finish();
  check_scaler(scaler);
  return scaler;
}

template <class Wanted>
Wanted load_as(const std::filesystem::path& path, const char* otherwise) {
  Stored stored = load(path);
  require<FormatError>(std::holds_alternative<Wanted>(stored), name_of(path), otherwise);
  return std::get<Wanted>(std::move(stored));
}

template <class Parse>
auto parse_bytes(const std::shared_ptr<char>& bytes, std::size_t size, const Parse& parse) {
  Contents contents = open_envelope(bytes, size);
  try {
    return parse(contents.kind, contents.payload);
  } catch (const FormatError&) {
    throw;
  } catch (const std::invalid_argument& error) {
    fail<FormatError>("the file is malformed: ", error.what());
  }
}

template <class Parse>
auto parse_file(const std::filesystem::path& path, const Parse& parse, Stamp* stamp = nullptr) {
  try {
    FileReader file(path);
    check_header(file.read(0, kHeaderSize), file.size());
    // A copy, and not a mapping, so that nothing that happens to the file can reach a gallery.
    const std::shared_ptr<char> bytes = shared_bytes(static_cast<Index>(file.size()));
    const std::size_t size = file.read(0, file.size(), bytes.get());
    auto parsed = parse_bytes(bytes, size, parse);
    if (stamp) *stamp = stamp_of({bytes.get(), size});
    return parsed;
  } catch (const FormatError& error) {
    fail<FormatError>(name_of(path), ": ", error.what());
  }
}

std::uint64_t origin_key(const std::filesystem::path& path) { return hash_value(resolved(path)); }

void check_nobody_is_lost(const Gallery& fresh, const std::filesystem::path& path) {
  constexpr const char* kRemedy =
      "; name another file, delete this one first, or save with overwrite=True (in C++, overwrite)";
  std::vector<std::string> lost;
  try {
    lost = people_lost(load_gallery(path), fresh);
  } catch (const FormatError& error) {
    fail<SaveConflict>(error.what(), ", so it is unknown who would be lost with it", kRemedy);
  }
  std::string names;
  for (std::size_t i = 0; i < std::min(lost.size(), kLostPeopleNamed); ++i) {
    names += (i > 0 ? ", '" : "'") + lost[i] + "'";
  }
  if (lost.size() > kLostPeopleNamed) {
    names += " and " + std::to_string(lost.size() - kLostPeopleNamed) + " more";
  }
  require<SaveConflict>(lost.empty(), name_of(path), ": holds another gallery, whose samples of ",
                        names, " would be lost", kRemedy);
}

void check_may_replace(const Gallery& gallery, const std::filesystem::path& path) {
  const std::optional<Stamp> found = stamp_of_gallery_at(path);
  if (!found) return;
  const Origin::Stamps stamps = origin_of(gallery).stamps();
  const auto known = stamps.find(origin_key(path));
  if (known == stamps.end()) return check_nobody_is_lost(gallery, path);
  require<SaveConflict>(found == known->second, name_of(path),
                        ": has changed since this gallery was loaded from it or saved to it, and "
                        "that change would be lost; load it again and repeat yours. To take turns, "
                        "hold pvcore.files.locked (in C++, a FileLock) from loading to saving");
}

void save_gallery(const Gallery& gallery, const std::filesystem::path& path, bool overwrites) {
  using Access = FileDraft::Access;
  // Whoever could read a file of another kind was never meant to read biometric data.
  FileDraft draft(path, stamp_of_gallery_at(path) ? Access::kPrivateIfNew : Access::kPrivate);
  Origin::Stamps written;
  // It is held from the check to the end, and its holder never waits for the gallery.
  std::optional<PathLock> lock;
  with_parts(gallery, [&](const GalleryParts& parts) {
    if (!draft.is_direct()) lock.emplace(path, PathLock::kSaving);
    if (lock && !overwrites) check_may_replace(gallery, path);
    const auto payload = [&](Writer& writer) { write_gallery(writer, parts); };
    const auto sink = [&](std::string_view part) { draft.write(part); };
    written[origin_key(path)] = write_envelope(FileKind::kGallery, payload, sink);
  });
  draft.commit();
  origin_of(gallery).record(std::move(written));
}

}  // namespace

std::string to_bytes(const Model& model) {
  return bytes_of(FileKind::kModel, [&](Writer& writer) { write_model(writer, model); });
}

std::string to_bytes(const Gallery& gallery) {
  std::string bytes;
  with_parts(gallery, [&](const GalleryParts& parts) {
    bytes = bytes_of(FileKind::kGallery, [&](Writer& writer) { write_gallery(writer, parts); });
  });
  return bytes;
}

Stored from_bytes(std::string_view bytes) {
  const std::shared_ptr<char> copy = shared_bytes(length(bytes));
  bytes.copy(copy.get(), bytes.size());
  return parse_bytes(copy, bytes.size(), read);
}

void save(const Model& model, const std::filesystem::path& path) {
  write_file(FileKind::kModel, [&](Writer& writer) { write_model(writer, model); }, path);
}

void save(const Gallery& gallery, const std::filesystem::path& path) {
  save_gallery(gallery, path, false);
}

void overwrite(const Gallery& gallery, const std::filesystem::path& path) {
  save_gallery(gallery, path, true);
}

void save_camera_scaler(const CameraScaler& scaler, const std::filesystem::path& path) {
  check_scaler(scaler);
  write_file(FileKind::kCameraScaler, [&](Writer& writer) { scaler_fields(writer, scaler); }, path);
}

Stored load(const std::filesystem::path& path) {
  Stamp stamp = 0;
  Stored stored = parse_file(path, read, &stamp);
  if (const Gallery* gallery = std::get_if<Gallery>(&stored)) {
    origin_of(*gallery).record({{origin_key(path), stamp}});
  }
  return stored;
}

CameraScaler load_camera_scaler(const std::filesystem::path& path) {
  return parse_file(path, read_scaler);
}

Model load_model(const std::filesystem::path& path) {
  return load_as<Model>(path, " holds a gallery, not a model");
}

Gallery load_gallery(const std::filesystem::path& path) {
  return load_as<Gallery>(path, " holds a model, not a gallery");
}

}  // namespace pvcore
