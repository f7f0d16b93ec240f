#include "io/files.hpp"

#include <cerrno>

namespace pvcore {
namespace {

namespace fs = std::filesystem;

constexpr int kMaxLinks = 40;  // as in Linux

[[noreturn]] void refuse(const char* what, const fs::path& path, std::errc cause) {
  throw fs::filesystem_error(what, path, std::make_error_code(cause));
}

}  // namespace

std::string name_of(const fs::path& path) {
  const auto name = path.u8string();
  return {name.begin(), name.end()};
}

void check_name(const fs::path& path) {
  if (path.native().find('\0') == fs::path::string_type::npos) return;
  refuse("a null character in the path", path, std::errc::invalid_argument);
}

void check_errno(bool succeeded, const char* what, const fs::path& path) {
  if (!succeeded) refuse(what, path, static_cast<std::errc>(errno));
}

fs::path follow_links(const fs::path& path) {
  fs::path target = path;
  for (int n = 0; fs::is_symlink(target); ++n) {
    if (n == kMaxLinks) refuse("cannot follow", path, std::errc::too_many_symbolic_link_levels);
    target = target.parent_path() / fs::read_symlink(target);
  }
  return target;
}

fs::path resolved(const fs::path& path) {
  const fs::path target = follow_links(path);
  std::error_code error;
  const fs::path canonical = fs::weakly_canonical("." / target, error);
  return error ? target : canonical;
}

FileReader::FileReader(const fs::path& path) : turn_(path), path_(path) {
  check_name(path);
  if (fs::is_directory(path)) refuse("cannot read", path, std::errc::is_a_directory);
  // Opening a pipe would wait for its writer.
  if (fs::is_other(path)) refuse("can only read a regular file", path, std::errc::not_supported);
  stream_.open(path, std::ios::binary | std::ios::ate);
  check_errno(stream_.is_open(), "cannot open", path);
  size_ = static_cast<std::uint64_t>(stream_.tellg());
}

std::string FileReader::read(std::uint64_t offset, std::uint64_t size) {
  std::string bytes(static_cast<std::size_t>(size), '\0');
  bytes.resize(read(offset, size, bytes.data()));
  return bytes;
}

std::size_t FileReader::read(std::uint64_t offset, std::uint64_t size, char* out) {
  stream_.clear();
  stream_.seekg(static_cast<std::streamoff>(offset));
  stream_.read(out, static_cast<std::streamsize>(size));
  check_errno(!stream_.bad(), "cannot read", path_);
  return static_cast<std::size_t>(stream_.gcount());
}

}  // namespace pvcore
