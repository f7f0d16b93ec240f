// Paths, and reading a file. Every failure is a std::filesystem::filesystem_error.
#pragma once

#include <filesystem>
#include <fstream>
#include <string>

namespace pvcore {

/// In UTF-8, for a message.
std::string name_of(const std::filesystem::path& path);

/// Refuses a null character, at which the operating system would stop reading the name.
void check_name(const std::filesystem::path& path);
/// Unless a system call succeeded, throws the error that it left in errno.
void check_errno(bool succeeded, const char* what, const std::filesystem::path& path);

/// Where a chain of symbolic links ends, whether or not a file is there.
std::filesystem::path follow_links(const std::filesystem::path& path);
/// One spelling for all the paths that lead to a file, as far as its folders may be examined.
std::filesystem::path resolved(const std::filesystem::path& path);

/// On Windows an open file cannot be replaced, and a file is absent while it is being replaced. So
/// there, threads and processes that read or replace files of one name take turns.
class FileTurn {
 public:
#ifdef _WIN32
  explicit FileTurn(const std::filesystem::path& path);
  FileTurn(const FileTurn&) = delete;
  FileTurn& operator=(const FileTurn&) = delete;
  ~FileTurn();

 private:
  void* mutex_;
#else
  explicit FileTurn(const std::filesystem::path&) {}
#endif
};

/// Opens a file once, so that its size and its bytes belong together even if the path is replaced.
class FileReader {
 public:
  explicit FileReader(const std::filesystem::path& path);

  std::uint64_t size() const { return size_; }
  /// `size` bytes from `offset` on, or fewer at the end of the file.
  std::string read(std::uint64_t offset, std::uint64_t size);
  /// The same into `out`. Returns their number.
  std::size_t read(std::uint64_t offset, std::uint64_t size, char* out);

 private:
  FileTurn turn_;
  std::filesystem::path path_;
  std::ifstream stream_;
  std::uint64_t size_;
};

}  // namespace pvcore
