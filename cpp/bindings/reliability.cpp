// Thresholds that count people, and the checks of training and served samples.
#include "casters.hpp"

namespace pvcore::bindings {
namespace {

void bind_error_rates(py::module_& module) {
  py::class_<Target>(module, "Target")
      .def(py::init([](std::optional<double> rate, std::optional<double> p_target,
                       std::optional<double> confidence) {
        const Target target{rate, p_target, confidence};
        check_target(target);
        return target;
      }));
  module.def("calibrated", [](Model model, const Dataset& data, const Target& target,
                              const Execution& execution) {
    without_gil([&] { calibrate_model(model, data, target, execution); });
    return model;
  });
  module.def("rate_warnings", &rate_warnings);
}

void bind_statistics(py::module_& module) {
  py::class_<TrainingStatistics>(module, "TrainingStatistics");
  module.def("training_statistics", [](const Dataset& data, bool recognises_rows) {
    std::optional<TrainingStatistics> usual =
        without_gil([&] { return training_statistics(data); });
    if (usual && !recognises_rows) usual->rows.reset();
    return usual;
  });

  py::class_<TrainingProblems>(module, "TrainingProblems")
      .def_readonly("zero_rows", &TrainingProblems::zero_rows)
      .def_readonly("wild_rows", &TrainingProblems::wild_rows);
  module.def("training_problems", &training_problems, NoGil());
  module.def(
      "training_warnings",
      [](Samples samples, Span<const IndexPair> listed, const std::vector<std::string>& names,
         bool of_rows, bool of_columns) {
        TrainingProblems problems = training_problems(samples);
        if (!of_rows) problems.zero_rows.clear(), problems.wild_rows.clear();
        if (!of_columns) problems.dominant_columns.clear();
        return training_warnings(problems, listed, names);
      },
      NoGil());
  module.def("scale_warnings", &scale_warnings);
}

py::array as_bools(const std::vector<std::uint8_t>& flags) {
  return py::array_t<bool>(static_cast<py::ssize_t>(flags.size()),
                           reinterpret_cast<const bool*>(flags.data()));
}

// The quick checks take microseconds, so they keep the GIL.
void bind_input_problems(py::module_& module) {
  py::class_<InputProblem>(module, "InputProblem")
      .def_property_readonly(
          "is_zero",
          [](const InputProblem& self) { return self.kind == InputProblem::Kind::kZero; })
      .def_readonly("rows", &InputProblem::rows)
      .def_readonly("message", &InputProblem::message);
  module.def("input_problems",
             [](const Model& model, Samples samples, std::optional<Span<const IndexPair>> listed) {
               return listed ? input_problems(model, Pairs{samples, *listed}, true)
                             : input_problems(model, samples, true);
             });
  module.def("vouched", [](Model model, Samples samples) {
    std::vector<InputProblem> problems =
        without_gil([&] { return input_problems(model, samples); });
    return std::pair(as_bools(vouched_despite(problems, samples.rows())), std::move(problems));
  });
}

void bind_decisions(py::module_& module) {
  py::class_<Cut>(module, "Cut").def(py::init<std::optional<double>, std::optional<double>>());
  py::class_<Verdicts>(module, "Verdicts")
      .def_property_readonly("accepted",
                             [](const Verdicts& self) { return as_bools(self.accepted); })
      .def_property_readonly("vouched", [](const Verdicts& self) { return as_bools(self.vouched); })
      .def_readonly("scores", &Verdicts::scores)
      .def_readonly("problems", &Verdicts::problems);
  module.def("predict",
             [](Model model, const Pairs& pairs, const Cut& cut, const Execution& execution) {
               return without_gil([&] { return predict(model, pairs, cut, execution); });
             });
}

}  // namespace

void bind_reliability(py::module_& module) {
  bind_error_rates(module);
  bind_statistics(module);
  bind_input_problems(module);
  bind_decisions(module);
}

}  // namespace pvcore::bindings
