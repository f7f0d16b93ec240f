#include "io/files.hpp"

#include <cerrno>
#include <cstdio>
#include <memory>
#include <random>

#ifdef _WIN32
#include <io.h>
#else
#include <unistd.h>
#endif

namespace pvcore {
namespace {

namespace fs = std::filesystem;

struct CloseFile {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, CloseFile>;

#ifdef _WIN32
File open_file(const fs::path& path, const fs::path& mode) {
  return File(_wfopen(path.c_str(), mode.c_str()));
}
int sync_file(std::FILE* file) { return _commit(_fileno(file)); }
#else
File open_file(const fs::path& path, const char* mode) {
  return File(std::fopen(path.c_str(), mode));
}
int sync_file(std::FILE* file) { return fsync(fileno(file)); }
#endif

void check_errno(bool succeeded, const char* what, const fs::path& path) {
  if (succeeded) return;
  const std::error_code cause(errno, std::generic_category());
  throw fs::filesystem_error(what, path, cause);
}

/// The operating system would read the name only up to a null character.
void check_name(const fs::path& path) {
  if (path.native().find('\0') == fs::path::string_type::npos) return;
  throw fs::filesystem_error("a null character in the path", path,
                             std::make_error_code(std::errc::invalid_argument));
}

}  // namespace

std::string read_start(const fs::path& path, std::uintmax_t size) {
  check_name(path);
  const File file = open_file(path, "rb");
  check_errno(file != nullptr, "cannot open", path);
  std::string bytes(static_cast<std::size_t>(size), '\0');
  bytes.resize(std::fread(bytes.data(), 1, bytes.size(), file.get()));
  check_errno(!std::ferror(file.get()), "cannot read", path);
  return bytes;
}

void replace_file(const fs::path& path, std::string_view bytes) {
  check_name(path);
  const fs::file_status old = fs::status(path);
  if (fs::exists(old) && !fs::is_regular_file(old)) {
    const auto cause = fs::is_directory(old) ? std::errc::is_a_directory : std::errc::not_supported;
    throw fs::filesystem_error("can only replace a regular file", path,
                               std::make_error_code(cause));
  }
  const fs::path target = fs::exists(old) ? fs::canonical(path) : path;
  const fs::path temporary =
      target.parent_path() / (".pvcore-" + std::to_string(std::random_device{}()) + ".tmp");

  File file = open_file(temporary, "wbx");
  check_errno(file != nullptr, "cannot create", path);
  try {
    if (fs::exists(old)) fs::permissions(temporary, old.permissions());
    check_errno(std::fwrite(bytes.data(), 1, bytes.size(), file.get()) == bytes.size() &&
                    std::fflush(file.get()) == 0 && sync_file(file.get()) == 0 &&
                    std::fclose(file.release()) == 0,
                "cannot write", path);
    fs::rename(temporary, target);
  } catch (...) {
    file.reset();
    std::error_code ignored;
    fs::remove(temporary, ignored);
    throw;
  }
}

}  // namespace pvcore
