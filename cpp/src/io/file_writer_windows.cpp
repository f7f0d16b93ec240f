#ifdef _WIN32

#include <fcntl.h>
#include <io.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <random>
#include <utility>

#include "io/crc32.hpp"
#include "io/file_writer.hpp"
#include "io/files.hpp"

#define NOMINMAX 1
#include <windows.h>

namespace pvcore {
namespace {

namespace fs = std::filesystem;

constexpr int kWriting = _O_WRONLY | _O_BINARY | _O_NOINHERIT;
constexpr std::size_t kMaxWrite = 1 << 30;  // _write counts in an int

/// A draft that its writer still has open cannot be removed.
void clear_abandoned_drafts(const fs::path& folder, const std::string& prefix) {
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
    if (name_of(entry.path().filename()).rfind(prefix, 0) == 0) fs::remove(entry, ignored);
  }
}

}  // namespace

// Where the system refuses the mutex, the file is used without a turn.
FileTurn::FileTurn(const fs::path& path) {
  const std::string key = std::to_string(crc32(name_of(follow_links(path).filename())));
  mutex_ = CreateMutexA(nullptr, FALSE, ("pvcore-" + key).c_str());
  if (mutex_) WaitForSingleObject(mutex_, INFINITE);
}

FileTurn::~FileTurn() {
  if (!mutex_) return;
  ReleaseMutex(mutex_);
  CloseHandle(mutex_);
}

struct FileWriter::State {
  ~State() {
    if (file >= 0) _close(file);
    if (!draft.empty()) _wunlink(draft.c_str());
  }

  fs::path path;    // as given, for messages
  fs::path target;  // what the draft replaces; empty for a device or a pipe
  fs::path draft;
  int file = -1;
};

FileWriter::FileWriter(const fs::path& path, Draft) : state_(std::make_unique<State>()) {
  State& state = *state_;
  check_name(path);
  const FileTurn turn(path);
  state.path = path;
  state.file = _wopen(path.c_str(), kWriting);
  check_errno(state.file >= 0 || errno == ENOENT, "cannot write", path);
  if (state.file >= 0) {
    if (GetFileType(reinterpret_cast<HANDLE>(_get_osfhandle(state.file))) != FILE_TYPE_DISK) return;
    _close(std::exchange(state.file, -1));
  }
  state.target = fs::absolute(follow_links(path));
  const fs::path folder = state.target.parent_path();
  const std::string prefix =
      ".pvcore-" + std::to_string(crc32(name_of(state.target.filename()))) + "-";
  clear_abandoned_drafts(folder, prefix);
  fs::path draft = folder / (prefix + std::to_string(std::random_device{}()) + ".tmp");
  state.file = _wopen(draft.c_str(), kWriting | _O_CREAT | _O_EXCL, _S_IREAD | _S_IWRITE);
  check_errno(state.file >= 0, "cannot create", path);
  state.draft = std::move(draft);
}

FileWriter::~FileWriter() = default;

int FileWriter::descriptor() const { return state_->file; }

void FileWriter::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const auto size = static_cast<unsigned>(std::min(bytes.size(), kMaxWrite));
    const int written = _write(descriptor(), bytes.data(), size);
    check_errno(written >= 0, "cannot write", state_->path);
    bytes.remove_prefix(static_cast<std::size_t>(written));
  }
}

void FileWriter::commit() {
  State& state = *state_;
  if (state.target.empty()) return;
  const FileTurn turn(state.target);
  check_errno(_commit(state.file) == 0 && _close(std::exchange(state.file, -1)) == 0,
              "cannot write", state.path);
  // Of the two, only ReplaceFile keeps the old file's ACL.
  const wchar_t *from = state.draft.c_str(), *to = state.target.c_str();
  if (!(fs::exists(state.target)
            ? ReplaceFileW(to, from, nullptr, 0, nullptr, nullptr)
            : MoveFileExW(from, to, MOVEFILE_REPLACE_EXISTING | MOVEFILE_WRITE_THROUGH))) {
    const std::error_code cause(static_cast<int>(GetLastError()), std::system_category());
    throw fs::filesystem_error("cannot replace", state.path, cause);
  }
  state.draft.clear();
}

}  // namespace pvcore

#endif
