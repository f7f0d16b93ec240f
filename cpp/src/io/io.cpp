#include "pvcore/io.hpp"

#include "io/envelope.hpp"
#include "io/files.hpp"
#include "io/gallery_layout.hpp"
#include "io/model_layout.hpp"

namespace pvcore {
namespace {

template <class Wanted>
Wanted load_as(const std::filesystem::path& path, const char* otherwise) {
  Stored stored = load(path);
  require<FormatError>(std::holds_alternative<Wanted>(stored), path.string(), otherwise);
  return std::get<Wanted>(std::move(stored));
}

}  // namespace

std::string to_bytes(const Model& model) {
  Writer writer = begin_envelope(FileKind::kModel);
  write_model(writer, model);
  return seal_envelope(std::move(writer));
}

std::string to_bytes(const Gallery& gallery) {
  Writer writer = begin_envelope(FileKind::kGallery);
  write_gallery(writer, gallery);
  return seal_envelope(std::move(writer));
}

Stored from_bytes(std::string_view bytes) {
  const Contents contents = open_envelope(bytes);
  try {
    Reader reader(contents.payload);
    Stored stored = contents.kind == FileKind::kModel ? Stored(read_model(reader))
                                                      : Stored(read_gallery(reader));
    reader.finish();
    return stored;
  } catch (const std::invalid_argument& error) {
    fail<FormatError>("the file is malformed: ", error.what());
  }
}

void save(const Model& model, const std::filesystem::path& path) {
  replace_file(path, to_bytes(model));
}

void save(const Gallery& gallery, const std::filesystem::path& path) {
  replace_file(path, to_bytes(gallery));
}

Stored load(const std::filesystem::path& path) {
  try {
    const std::uintmax_t size = std::filesystem::file_size(path);
    check_header(read_start(path, kHeaderSize), size);
    return from_bytes(read_start(path, size));
  } catch (const FormatError& error) {
    fail<FormatError>(path.string(), ": ", error.what());
  }
}

Model load_model(const std::filesystem::path& path) {
  return load_as<Model>(path, " holds a gallery, not a model");
}

Gallery load_gallery(const std::filesystem::path& path) {
  return load_as<Gallery>(path, " holds a model, not a gallery");
}

}  // namespace pvcore
