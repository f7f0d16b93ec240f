// The extension module: errors, and the process around it.
#include <pybind11/stl/filesystem.h>

#include <cstring>

#include "../src/base/memory.hpp"
#include "../src/base/parallel.hpp"
#include "casters.hpp"

namespace pvcore::bindings {
namespace {

/// A message may quote a path or a label that is not UTF-8.
void raise_as(py::handle type, const std::exception& error) {
  py::set_error(type, py::bytes(error.what()).attr("decode")("utf-8", "backslashreplace"));
}

py::handle save_conflict;  // its Python type

void translate_error(std::exception_ptr pointer) {
  try {
    if (pointer) std::rethrow_exception(pointer);
  } catch (const std::filesystem::filesystem_error& error) {
    // OSError picks its subclass by the number. Python 3.10 must be told that subclass.
    const int number = error.code().default_error_condition().value();
    const py::object raised =
        py::handle(PyExc_OSError)(number, std::strerror(number), py::str(py::cast(error.path1())));
    py::set_error(py::type::of(raised), raised);
  } catch (const SaveConflict& error) {
    raise_as(save_conflict, error);
  } catch (const std::invalid_argument& error) {
    raise_as(PyExc_ValueError, error);
  } catch (const OutOfMemory& error) {
    PyErr_SetString(PyExc_MemoryError, error.what());
  } catch (const std::bad_alloc&) {
    PyErr_SetString(
        PyExc_MemoryError,
        "the system refused pvcore more memory: lower memory_mb or n_threads, use fewer "
        "samples or features, or raise the process's limit");
  }
}

void bind_config(py::module_& module) {
  py::class_<Config>(module, "Config")
      .def_readonly("blas", &Config::blas)
      .def_readonly("eigen_version", &Config::eigen_version)
      .def_readonly("instruction_set", &Config::instruction_set)
      .def_readonly("openmp", &Config::openmp);
  module.def("config", &config);
  module.def("default_threads", [] { return thread_count({}); });
  module.def("forget_other_threads", &forget_calls);
}

}  // namespace
}  // namespace pvcore::bindings

PYBIND11_MODULE(_core, module) {
  using namespace pvcore::bindings;
  py::register_local_exception_translator(translate_error);
  save_conflict =
      py::exception<pvcore::SaveConflict>(module, "SaveConflict", PyExc_ValueError).release();
  save_conflict.attr("__doc__") =
      "A write was refused, because enrolments in the file would be lost.";
  wait_for_calls_at_exit();
  bind_config(module);
  bind_blas(module);
  bind_data(module);
  bind_population(module);
  bind_metrics(module);
  bind_model(module);
  bind_adaptation(module);
  bind_gallery(module);
  bind_stores(module);
  bind_files(module);
  bind_learners(module);
  bind_reliability(module);
  bind_verifier(module);
}
