// Loading, the writer that Python's own files go through, and the lock.
#include <pybind11/stl/filesystem.h>

#include "../src/gallery/origin.hpp"
#include "../src/io/file_writer.hpp"
#include "casters.hpp"

namespace pvcore::bindings {
namespace {

/// Python does not say when an object is destroyed, so `close` ends the draft instead.
struct OpenFile {
  FileWriter& writer() {
    if (!held) throw std::invalid_argument("the file is closed");
    return *held;
  }

  std::optional<FileWriter> held;
};

struct HeldLock {
  std::optional<FileLock> held;
};

}  // namespace

void bind_files(py::module_& module) {
  module.def("from_bytes", &from_bytes, NoGil());
  module.def("load", &load, NoGil());
  py::class_<OpenFile>(module, "FileWriter")
      .def(py::init([](const std::filesystem::path& path, bool named) {
             using Naming = FileDraft::Naming;
             auto file = std::make_unique<OpenFile>();
             without_gil([&] {
               file->held.emplace(path, named ? Naming::kNamed : Naming::kNamelessIfPossible);
             });
             return file;
           }),
           "path"_a, "named"_a = false)
      .def("fileno", [](OpenFile& self) { return self.writer().descriptor(); })
      .def("commit", [](OpenFile& self) { without_gil([&] { self.writer().commit(); }); })
      .def("close", [](OpenFile& self) { self.held.reset(); });
  py::class_<HeldLock>(module, "FileLock")
      .def(py::init([](const std::filesystem::path& path, const py::function& while_waiting) {
        auto lock = std::make_unique<HeldLock>();
        without_gil([&] { lock->held.emplace(path, [&] { with_gil([&] { while_waiting(); }); }); });
        return lock;
      }))
      .def("close", [](HeldLock& self) { self.held.reset(); });
  module.def("check_holds_no_gallery", &check_holds_no_gallery, NoGil());
  module.def("overwrite", &overwrite, NoGil());
  module.def("origin", [](const Gallery& gallery) { return origin_of(gallery).stamps(); });
  module.def("record_origin", [](const Gallery& gallery, Origin::Stamps stamps) {
    origin_of(gallery).record(std::move(stamps));
  });
}

}  // namespace pvcore::bindings
