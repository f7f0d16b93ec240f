// The fits that hold people out: the verifier and the recipes; and the folds themselves.
#include "casters.hpp"

namespace pvcore::bindings {
namespace {

py::object copy_of(Samples table) {
  if (table.rows() == 0) return py::none();
  if (table.floats()) return py::array_t<float>({table.rows(), table.cols()}, table.floats());
  return py::array_t<double>({table.rows(), table.cols()}, table.doubles());
}

// `fit` takes the samples, the privileged features and the population (or None for either), and
// the fields of DatasetLabels.
OwnLearner python_learner(std::string name, py::function fit, bool takes_privileged) {
  // The core copies its learner without the GIL, so only the last copy may touch the function.
  const auto call = [fit = std::make_shared<py::function>(std::move(fit))](const Dataset& data,
                                                                           Samples privileged) {
    std::optional<Model> model;
    with_gil([&] {
      const auto [identities, cameras, index, same] = DatasetLabels(data);
      py::object population = py::none();
      if (data.population()) population = py::cpp_function(data.population(), NoGil());
      model = (*fit)(copy_of(data.samples()), copy_of(privileged), population, identities, cameras,
                     index, same)
                  .cast<Model>();
    });
    return std::move(*model);
  };
  return {std::move(name), call, takes_privileged};
}

void put(py::dict& figures, const char* key, const std::optional<Estimate>& estimate) {
  if (!estimate) return;
  figures[key] = estimate->value;
  if (!estimate->interval) return;
  figures.attr("setdefault")("intervals", py::dict())[key] = *estimate->interval;
}

py::dict as_dict(const HeldOutFigures& figures) {
  py::dict result;
  put(result, "quality", figures.quality), put(result, "eer", figures.eer);
  put(result, "tar", figures.tar), put(result, "rank1", figures.rank1);
  return result;
}

// Verifier.results_
py::dict as_dict(const VerifierReport& report, double threshold) {
  py::dict expected("threshold"_a = threshold), tried;
  put(expected, "far", report.expected_far), put(expected, "tar", report.expected_tar);
  py::dict results("n_folds"_a = 0, "members"_a = py::dict(py::cast(report.members)),
                   "reason"_a = report.reason, "expected"_a = expected);
  if (!report.assumptions.empty()) results["assumptions"] = report.assumptions;
  if (!report.comparison) return results;
  const Comparison& found = *report.comparison;
  for (const auto& [name, figures] : found.tried) tried[py::str(name)] = as_dict(figures);
  if (const auto& gain = found.privileged) {
    results["privileged"] =
        py::dict("gain"_a = gain->gain, "error"_a = gain->standard_error, "used"_a = gain->used,
                 "with"_a = as_dict(gain->with), "without"_a = as_dict(gain->without));
  }
  results.attr("update")("n_folds"_a = found.n_folds, "far"_a = found.tar_far,
                         "far_range"_a = found.far_range,
                         "counts"_a = py::dict("people"_a = found.n_people, "same"_a = found.n_same,
                                               "different"_a = found.n_different),
                         "chosen"_a = as_dict(found.chosen), "cosine"_a = as_dict(found.cosine),
                         "n_folds_tried"_a = found.n_folds_tried, "tried"_a = tried,
                         "refused"_a = py::dict(py::cast(found.refused)));
  return results;
}

// Views are arguments, not options, so that their arrays are sure to outlive the call.
template <class... Data>
py::tuple fit_with_progress(const Data&... data, VerifierOptions options,
                            std::optional<Samples> privileged, const py::object& progress,
                            const Execution& execution) {
  options.privileged = privileged.value_or(Samples());
  options.progress = [&](const std::string& stage, Index done, Index total) {
    with_gil([&] { progress(stage, done, total); });
  };
  const VerifierResult fit = without_gil([&] { return fit_verifier(data..., options, execution); });
  return py::make_tuple(fit.model, as_dict(fit.report, fit.model.threshold));
}

void bind_recipes(py::module_& module) {
  module.def("fit_distilled", [](const Dataset& data, Samples privileged, const OwnLearner& learner,
                                 std::optional<double> weight, std::optional<double> ridge,
                                 Index n_splits, std::uint32_t seed, const Execution& execution) {
    const DistilledResult fit = without_gil([&] {
      return fit_distilled(data, privileged, learner, {weight, ridge, n_splits, seed}, execution);
    });
    return std::tuple(fit.model, fit.weight, fit.ridge);
  });
  module.def("fit_descriptor_fusion", [](const Dataset& data, std::vector<ColumnGroup> descriptors,
                                         bool correct, Index n_splits, std::uint32_t seed,
                                         const Execution& execution) {
    const FusionResult fit = without_gil([&] {
      return fit_descriptor_fusion(data, {descriptors, correct, n_splits, seed}, execution);
    });
    const auto [n_components, whitening_ridge, plda_ridge, steps] = fit.settings;
    const py::dict settings("n_components"_a = n_components, "whitening_ridge"_a = whitening_ridge,
                            "plda_ridge"_a = plda_ridge, "ladf_steps"_a = steps);
    return py::make_tuple(fit.model, settings, fit.weights);
  });
  module.def("fit_cohort_norm", [](Model model, const Dataset& data, std::optional<Samples> cohort,
                                   std::optional<Index> top, const CohortOptions& options,
                                   const Execution& execution) {
    return without_gil([&] {
      return fit_cohort_norm(model, data, cohort.value_or(Samples()), top, options, execution);
    });
  });
}

}  // namespace

void bind_verifier(py::module_& module) {
  py::enum_<LearnerKind>(module, "LearnerKind")
      .value("auto", LearnerKind::kAny)
      .value("cosine", LearnerKind::kCosine)
      .value("euclidean", LearnerKind::kEuclidean)
      .value("kissme", LearnerKind::kKissme)
      .value("xqda", LearnerKind::kXqda)
      .value("plda", LearnerKind::kPlda)
      .value("ladf", LearnerKind::kLadf)
      .value("ermml", LearnerKind::kErmml);
  py::class_<OwnLearner>(module, "OwnLearner").def(py::init(&python_learner));
  py::class_<ColumnGroup>(module, "ColumnGroup").def(py::init<std::string, Columns>());
  py::class_<VerifierOptions>(module, "VerifierOptions")
      .def(py::init<>())
      .def_readwrite("target", &VerifierOptions::target)
      .def_readwrite("learner", &VerifierOptions::learner)
      .def_readwrite("own_learners", &VerifierOptions::own_learners)
      .def_readwrite("choose_whitener", &VerifierOptions::choose_whitener)
      .def_readwrite("whitener", &VerifierOptions::whitener)
      .def_readwrite("descriptors", &VerifierOptions::descriptors)
      .def_readwrite("fuse", &VerifierOptions::fuse)
      .def_readwrite("n_splits", &VerifierOptions::n_splits)
      .def_readwrite("seed", &VerifierOptions::seed);
  module.def("fit_verifier", &fit_with_progress<Dataset>);
  module.def("fit_unlabelled_verifier", &fit_with_progress<Samples, Span<const Index>>);
  bind_recipes(module);
  module.def("sample_folds", &sample_folds, NoGil());
  module.def("sample_ends", &sample_ends, NoGil());
  module.def("person_ends", &person_ends, NoGil());
  module.def("pair_folds", &pair_folds, NoGil());
}

}  // namespace pvcore::bindings
