#include "pvcore/io.hpp"

#include "io/envelope.hpp"
#include "io/file_writer.hpp"
#include "io/files.hpp"
#include "io/gallery_layout.hpp"
#include "io/model_layout.hpp"
#include "pvcore/adaptation.hpp"

namespace pvcore {
namespace {

void write(FileKind kind, const Payload& payload, std::string& bytes) {
  bytes.reserve(static_cast<std::size_t>(size_with_envelope(payload)));
  write_envelope(kind, payload, [&](std::string_view part) { bytes += part; });
}

void write(FileKind kind, const Payload& payload, FileWriter& file) {
  write_envelope(kind, payload, [&](std::string_view part) { file.write(part); });
}

template <class Output>
void write(const Model& model, Output& output) {
  write(FileKind::kModel, [&](Writer& writer) { write_model(writer, model); }, output);
}

template <class Output>
void write(const Gallery& gallery, Output& output) {
  with_parts(gallery, [&](const GalleryParts& parts) {
    write(FileKind::kGallery, [&](Writer& writer) { write_gallery(writer, parts); }, output);
  });
}

Stored read(FileKind kind, Reader& reader) {
  require<FormatError>(kind != FileKind::kCameraScaler, "the file holds a CameraScaler, which is ",
                       "neither a model nor a gallery: open it with CameraScaler.load, or in C++ ",
                       "with load_camera_scaler");
  const bool sections = reader.version() > 1;
  if (kind == FileKind::kModel) {
    Model model = sections ? read_model(reader) : read_version1_model(reader);
    reader.finish();
    return model;
  }
  GalleryParts parts = sections ? read_gallery(reader) : read_version1_gallery(reader);
  reader.finish();
  return restore(std::move(parts));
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
auto parse_bytes(std::string_view bytes, const Parse& parse) {
  Contents contents = open_envelope(bytes);
  try {
    return parse(contents.kind, contents.payload);
  } catch (const FormatError&) {
    throw;
  } catch (const std::invalid_argument& error) {
    fail<FormatError>("the file is malformed: ", error.what());
  }
}

template <class Parse>
auto parse_file(const std::filesystem::path& path, const Parse& parse) {
  try {
    FileReader file(path);
    check_header(file.read_start(kHeaderSize), file.size());
    return parse_bytes(file.read_start(file.size()), parse);
  } catch (const FormatError& error) {
    fail<FormatError>(name_of(path), ": ", error.what());
  }
}

}  // namespace

std::string to_bytes(const Model& model) {
  std::string bytes;
  write(model, bytes);
  return bytes;
}

std::string to_bytes(const Gallery& gallery) {
  std::string bytes;
  write(gallery, bytes);
  return bytes;
}

Stored from_bytes(std::string_view bytes) { return parse_bytes(bytes, read); }

void save(const Model& model, const std::filesystem::path& path) {
  FileWriter file(path);
  write(model, file);
  file.commit();
}

void save(const Gallery& gallery, const std::filesystem::path& path) {
  FileWriter file(path);
  write(gallery, file);
  file.commit();
}

void save_camera_scaler(const CameraScaler& scaler, const std::filesystem::path& path) {
  check_scaler(scaler);
  FileWriter file(path);
  write(FileKind::kCameraScaler, [&](Writer& writer) { scaler_fields(writer, scaler); }, file);
  file.commit();
}

Stored load(const std::filesystem::path& path) { return parse_file(path, read); }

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
