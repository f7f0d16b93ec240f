// What needs no identities: cohorts, groups, and other domains.
#include <pybind11/stl/filesystem.h>

#include "casters.hpp"

namespace pvcore::bindings {

void bind_adaptation(py::module_& module) {
  py::class_<CohortOptions>(module, "CohortOptions")
      .def(py::init<>())
      .def_readwrite("size", &CohortOptions::size)
      .def_readwrite("seed", &CohortOptions::seed);
  module.def("draw_cohort", &draw_cohort, NoGil());
  module.def("cohort_normalised",
             [](Model model, Samples cohort, std::optional<Index> top, const Execution& execution) {
               return without_gil([&] { return cohort_normalised(model, cohort, top, execution); });
             });

  py::class_<CameraScaler>(module, "CameraScaler")
      .def(py::init<std::vector<std::string>, Matrix, Matrix, std::vector<std::string>>())
      .def_readonly("cameras", &CameraScaler::cameras)
      .def_readonly("means", &CameraScaler::means)
      .def_readonly("scales", &CameraScaler::scales)
      .def_readonly("columns", &CameraScaler::columns)
      .def("standardise", &standardise, NoGil())
      .def("save", &save_camera_scaler, NoGil());
  module.def("fit_camera_scaler", &fit_camera_scaler, NoGil());
  module.def("load_camera_scaler", &load_camera_scaler, NoGil());

  module.def("adapt", [](Model model, Samples samples, Samples reference, double ridge,
                         const Execution& execution) {
    return without_gil([&] { return adapt(model, samples, reference, {ridge}, execution); });
  });
  module.def("recentre", [](Model model, Samples samples, const Execution& execution) {
    return without_gil([&] { return recentre(model, samples, execution); });
  });
}

}  // namespace pvcore::bindings
