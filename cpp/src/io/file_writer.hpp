// The one way in which pvcore writes a file, from C++ and from Python.
#pragma once

#include <filesystem>
#include <memory>
#include <string_view>

namespace pvcore {

/// Writes a draft beside `path`, which takes its place on `commit` or else vanishes. The result is
/// what overwriting the file would give: links are followed, a file that may not be written is
/// refused, and its owner, mode and ACL stay. Where they cannot stay, it is refused too. A device
/// or a pipe is written directly. Every failure is a std::filesystem::filesystem_error.
class FileWriter {
 public:
  /// Where the system can, a draft has no name until it is complete, so that a killed process
  /// leaves nothing. A named draft that is left behind is removed by the next writer of the same
  /// path.
  enum class Draft { kNamelessIfPossible, kNamed };

  explicit FileWriter(const std::filesystem::path& path, Draft draft = Draft::kNamelessIfPossible);
  ~FileWriter();

  void write(std::string_view bytes);
  /// For callers that have streams of their own. They must not close it.
  int descriptor() const;
  /// Flushes the draft to the disk, renames it, and flushes the folder. Call it once.
  void commit();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace pvcore
