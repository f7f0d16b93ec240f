// The extension module: errors, BLAS and files.
#include <pybind11/stl/filesystem.h>

#include <cstring>

#include "casters.hpp"

namespace pvcore::bindings {

void bind_reliability(py::module_& module);

namespace {

void translate_error(std::exception_ptr pointer) {
  try {
    if (pointer) std::rethrow_exception(pointer);
  } catch (const std::filesystem::filesystem_error& error) {
    // OSError picks its subclass by the number. Python 3.10 must be told that subclass.
    const int number = error.code().default_error_condition().value();
    const py::object raised =
        py::handle(PyExc_OSError)(number, std::strerror(number), py::str(py::cast(error.path1())));
    py::set_error(py::type::of(raised), raised);
  } catch (const std::invalid_argument& error) {
    // A message may quote a path or a label that is not UTF-8.
    const py::object message = py::bytes(error.what()).attr("decode")("utf-8", "backslashreplace");
    PyErr_SetObject(PyExc_ValueError, message.ptr());
  }
}

// A capsule's name is its C signature. SciPy can be built with 64-bit integers.
template <class Routine>
void take_routine(const py::object& capsules, const std::string& name, Routine& routine) {
  const py::capsule capsule = capsules[name.c_str()];
  if (!std::strstr(capsule.name(), ", int *")) {
    throw py::import_error("pvcore needs a SciPy whose BLAS takes 32-bit integers, but " + name +
                           " is " + capsule.name());
  }
  routine = reinterpret_cast<Routine>(capsule.get_pointer());
}

template <class T>
void take_routines(const py::object& capsules, const std::string& prefix, BlasRoutines<T>& blas) {
  take_routine(capsules, prefix + "gemm", blas.gemm);
  take_routine(capsules, prefix + "sytrd", blas.sytrd);
  take_routine(capsules, prefix + "stedc", blas.stedc);
  take_routine(capsules, prefix + "syrk", blas.syrk);
}

void bind_config(py::module_& module) {
  py::class_<Config>(module, "Config")
      .def_readonly("blas", &Config::blas)
      .def_readonly("eigen_version", &Config::eigen_version)
      .def_readonly("instruction_set", &Config::instruction_set)
      .def_readonly("openmp", &Config::openmp)
      .def_readonly("n_threads", &Config::n_threads);
  module.def("config", &config);
  module.def("set_blas", [](const std::string& name, const py::object& capsules) {
    BlasTable table;
    table.name = name;
    take_routines(capsules, "s", table.float32);
    take_routines(capsules, "d", table.float64);
    set_blas(table);
  });
}

}  // namespace
}  // namespace pvcore::bindings

PYBIND11_MODULE(_core, module) {
  using namespace pvcore::bindings;
  py::register_local_exception_translator(translate_error);
  py::register_local_exception<pvcore::OverBudget>(module, "OverBudget", PyExc_ValueError);
  bind_config(module);
  bind_data(module);
  bind_metrics(module);
  bind_model(module);
  bind_gallery(module);
  bind_learners(module);
  bind_reliability(module);
  module.def("from_bytes", &pvcore::from_bytes, NoGil());
  module.def("load", &pvcore::load, NoGil());
}
