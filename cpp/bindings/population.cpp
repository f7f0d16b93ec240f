// The statistics of parts of a population, which travel between processes.
#include "casters.hpp"

namespace pvcore::bindings {
namespace {

using Statistics = SufficientStatistics;

py::tuple state_of(const Statistics& s) {
  py::list cameras;
  for (const auto& [label, camera] : s.open_cameras) {
    cameras.append(py::make_tuple(label, camera.n_seen, camera.n_samples, camera.mean));
  }
  return py::make_tuple(s.n_samples, s.n_people, s.n_same, s.n_different, s.mean, s.scatter, s.same,
                        s.different, cameras);
}

Statistics from_state(const py::tuple& state) {
  Statistics s{state[0].cast<double>(),
               state[1].cast<double>(),
               state[2].cast<double>(),
               state[3].cast<double>(),
               state[4].cast<std::vector<double>>(),
               state[5].cast<Matrix>(),
               state[6].cast<Matrix>(),
               state[7].cast<Matrix>(),
               {}};
  for (const py::handle item : state[8]) {
    const auto camera = item.cast<py::tuple>();
    s.open_cameras[camera[0].cast<Index>()] = {camera[1].cast<double>(), camera[2].cast<double>(),
                                               camera[3].cast<std::vector<double>>()};
  }
  return s;
}

Dataset standing_for(const Dataset& sample, py::function population) {
  // The core copies datasets without the GIL, so only the last copy may touch the function.
  const auto shared = std::make_shared<py::function>(std::move(population));
  return sample.standing_for([shared](const FeatureMap& map) {
    Statistics statistics;
    with_gil([&] { statistics = (*shared)(FeatureMap(map)).cast<Statistics>(); });
    return statistics;
  });
}

}  // namespace

void bind_population(py::module_& module) {
  py::class_<Statistics>(module, "SufficientStatistics")
      .def(py::init<>())
      .def(py::pickle(&state_of, &from_state))
      .def("merge", &merge, NoGil());
  module.def("statistics_of", &statistics_of, NoGil());
  module.def("sampling_order", &sampling_order, NoGil());
  module.def("standing_for", &standing_for, py::keep_alive<0, 1>());
  module.def("row_warnings", [](std::vector<Index> zero_rows, std::vector<Index> wild_rows) {
    return training_warnings({std::move(zero_rows), std::move(wild_rows), {}, 1});
  });
  module.attr("STAND_IN_SAMPLES") = kStandInSamples;
}

}  // namespace pvcore::bindings
