// The file format of models and galleries, specified in docs/file-format.md.
#pragma once

#include <filesystem>
#include <stdexcept>
#include <string>
#include <string_view>
#include <variant>

#include "pvcore/gallery.hpp"
#include "pvcore/model.hpp"

namespace pvcore {

/// The bytes are foreign, damaged, or from a later version.
struct FormatError : std::invalid_argument {
  using std::invalid_argument::invalid_argument;
};

/// What a file holds.
using Stored = std::variant<Model, Gallery>;

/// The bytes of the file that `save` would write.
std::string to_bytes(const Model& model);
std::string to_bytes(const Gallery& gallery);
/// The reverse of `to_bytes`. Throws FormatError.
Stored from_bytes(std::string_view bytes);

/// An existing file is replaced whole or not at all. Trouble with the file system, here and in
/// loading, is a std::filesystem::filesystem_error.
void save(const Model& model, const std::filesystem::path& path);
void save(const Gallery& gallery, const std::filesystem::path& path);

/// Reads a model or a gallery that C++ or Python saved.
Stored load(const std::filesystem::path& path);
/// `load`, which throws unless the file holds a model.
Model load_model(const std::filesystem::path& path);
/// `load`, which throws unless the file holds a gallery.
Gallery load_gallery(const std::filesystem::path& path);

}  // namespace pvcore
