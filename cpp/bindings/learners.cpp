// The learners, with their options and reports.
#include "../src/model/explicit_form.hpp"
#include "casters.hpp"

namespace pvcore::bindings {
namespace {

void bind_training(py::module_& module) {
  py::enum_<Loss>(module, "Loss")
      .value("hinge", Loss::kHinge)
      .value("log", Loss::kLog)
      .value("smooth_hinge", Loss::kSmoothHinge)
      .value("squared", Loss::kSquared);
  py::enum_<Status>(module, "Status")
      .value("converged", Status::kConverged)
      .value("iteration_limit", Status::kIterationLimit)
      .value("badly_scaled", Status::kBadlyScaled)
      .value("cancelled", Status::kCancelled);
  py::class_<Progress>(module, "Progress")
      .def_readonly("iteration", &Progress::iteration)
      .def_readonly("objective", &Progress::objective);
  py::class_<Report>(module, "Report")
      .def_readonly("status", &Report::status)
      .def_readonly("iterations", &Report::iterations)
      .def_readonly("objective", &Report::objective)
      .def_readonly("gap", &Report::gap)
      .def_readonly("history", &Report::history);
  py::class_<TrainingOptions>(module, "TrainingOptions")
      .def(py::init<std::optional<bool>, std::optional<bool>, std::optional<Index>,
                    std::uint32_t>());
}

// A Python function takes the rows of the samples to fit on.
template <class Options>
void set_prior_learner(Options& options, py::function fit) {
  // The core copies its options without the GIL, so only the last copy may touch the function.
  options.prior = [fit = std::make_shared<py::function>(std::move(fit))](const Dataset& data) {
    std::optional<Model> prior;
    with_gil([&] { prior = (*fit)(data.rows()).template cast<Model>(); });
    return std::move(*prior);
  };
}

// The model, the report, and of its dual solution: the keys, their samples and the coefficients.
auto fit_ladf_with_support(const Dataset& data, const LadfOptions& options,
                           const Execution& execution, const ProgressCallback& progress) {
  const auto [model, report, dual] = fit_ladf(data, options, execution, progress);
  const std::optional<Index> max_pairs = options.training.max_pairs;
  const Dataset train = max_pairs && !dual.keys.empty()
                            ? data.sampled(*max_pairs, options.training.seed, execution)
                            : data;
  std::vector<IndexPair> pairs;
  for (const Index key : dual.keys) pairs.push_back(train.pair(key));
  return std::tuple(model, report, dual.keys, pairs, dual.coefficients);
}

void bind_ladf(py::module_& module) {
  py::class_<LadfOptions>(module, "LadfOptions")
      .def(py::init<>())
      .def_readwrite("C", &LadfOptions::C)
      .def_readwrite("same_weight", &LadfOptions::same_weight)
      .def_readwrite("different_weight", &LadfOptions::different_weight)
      .def("set_prior_weight", [](LadfOptions& options, double weight) { options.prior = weight; })
      .def_readwrite("kernel", &LadfOptions::kernel)
      .def_readwrite("auto_gamma", &LadfOptions::auto_gamma)
      .def_readwrite("loss", &LadfOptions::loss)
      .def_readwrite("semidefinite", &LadfOptions::semidefinite)
      .def_readwrite("rank", &LadfOptions::rank)
      .def_readwrite("tol", &LadfOptions::tol)
      .def_readwrite("max_iter", &LadfOptions::max_iter)
      .def_readwrite("p_target", &LadfOptions::p_target)
      .def_readwrite("training", &LadfOptions::training)
      .def("set_prior_learner", &set_prior_learner<LadfOptions>);
  module.def("starts_from_plda", &starts_from_plda);
  module.def("fit_ladf", &fit_ladf_with_support, NoGil());
  module.def("explicit_form", [](Model model, const Execution& execution) {
    const auto [form, bias] = without_gil([&] { return explicit_form(model, execution); });
    return std::tuple(form.a, form.b, form.c, bias);
  });
}

// Views are arguments, not options, so that their arrays are sure to outlive the call.
auto fit_ermml_with(const Dataset& data, ErmmlOptions options, const Execution& execution,
                    const ProgressCallback& progress, std::optional<Privileged> privileged) {
  options.privileged = std::move(privileged);
  const ErmmlResult fit = fit_ermml(data, options, execution, progress);
  return std::tuple(fit.model, fit.report, fit.privileged_matrix);
}

void bind_ermml(py::module_& module) {
  py::class_<Privileged>(module, "Privileged")
      .def(py::init<Samples, std::optional<double>, double>(), py::keep_alive<1, 2>());
  py::class_<ErmmlOptions>(module, "ErmmlOptions")
      .def(py::init<>())
      .def_readwrite("loss", &ErmmlOptions::loss)
      .def_readwrite("alpha", &ErmmlOptions::alpha)
      .def_readwrite("offset", &ErmmlOptions::offset)
      .def_readwrite("accelerated", &ErmmlOptions::accelerated)
      .def_readwrite("adaptive_steps", &ErmmlOptions::adaptive_steps)
      .def_readwrite("tol", &ErmmlOptions::tol)
      .def_readwrite("max_iter", &ErmmlOptions::max_iter)
      .def_readwrite("training", &ErmmlOptions::training)
      .def("set_prior_learner", &set_prior_learner<ErmmlOptions>);
  module.def("fit_ermml", &fit_ermml_with, NoGil());
  module.def("mahalanobis_matrix", &mahalanobis_matrix, NoGil());
  module.def("distances_from", &distances_from);
}

void bind_whitener(py::module_& module) {
  py::enum_<Whitening>(module, "Whitening")
      .value("none", Whitening::kNone)
      .value("total", Whitening::kTotal)
      .value("within", Whitening::kWithin);
  py::class_<WhitenerOptions>(module, "WhitenerOptions")
      .def(py::init<>())
      .def_readwrite("n_components", &WhitenerOptions::n_components)
      .def_readwrite("whiten", &WhitenerOptions::whiten)
      .def_readwrite("ridge", &WhitenerOptions::ridge)
      .def_readwrite("unit_length", &WhitenerOptions::unit_length);
  module.def("fit_whitener", &fit_whitener, NoGil());
}

}  // namespace

void bind_learners(py::module_& module) {
  bind_training(module);
  bind_ladf(module);
  bind_ermml(module);
  bind_whitener(module);
  module.def("fit_euclidean", &fit_euclidean, NoGil());
  module.def("fit_cosine", &fit_cosine, NoGil());
  module.def("fit_raw_cosine", &fit_raw_cosine, NoGil());
  module.def("fit_kissme", &fit_kissme, NoGil());
  module.def("fit_xqda", &fit_xqda, NoGil());
  module.def("fit_plda", &fit_plda, NoGil());
  module.def("fit_shrunk_plda", &fit_shrunk_plda, NoGil());
}

}  // namespace pvcore::bindings
