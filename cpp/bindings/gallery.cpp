// The gallery, and grouping. Every call releases the GIL before it waits for the gallery's lock,
// because a call that holds that lock takes the GIL to poll for signals.
#include <pybind11/stl/filesystem.h>

#include "casters.hpp"

namespace pvcore::bindings {
namespace {

using Texts = std::vector<std::string>;
using Problems = std::vector<InputProblem>;

py::tuple search(const Gallery& gallery, Samples queries, Index k,
                 const std::optional<Texts>& cameras, bool rerank, const Execution& execution) {
  SearchResult found =
      without_gil([&] { return gallery.search(queries, k, execution, {cameras, rerank}); });
  return py::make_tuple(own(std::move(found.scores), {queries.rows(), found.k}),
                        own(std::move(found.ids), {queries.rows(), found.k}));
}

auto best_people(const Gallery& gallery, Samples queries, Index k, const Execution& execution) {
  const std::vector<Candidate> best = gallery.best_people(queries, k, execution);
  return std::pair(column(best, &Candidate::score), column(best, &Candidate::label));
}

auto with_model(const Gallery& gallery, Model model, const Execution& execution) {
  Problems problems;
  Gallery changed = gallery.with_model(model, execution, &problems);
  return std::pair(std::move(changed), std::move(problems));
}

auto add_samples(Gallery& gallery, Samples samples, const Texts& labels,
                 std::optional<LabelType> label_type, Texts cameras, std::vector<double> weights,
                 const Execution& execution) {
  Problems problems;
  std::vector<Index> ids = gallery.add(
      samples, labels, execution, {std::move(cameras), std::move(weights), label_type}, &problems);
  return std::pair(std::move(ids), std::move(problems));
}

auto calibrate_gallery(Gallery& gallery, Samples probes, const Texts& labels,
                       std::optional<double> far, std::optional<double> confidence,
                       const Execution& execution) {
  Problems problems;
  Decision decision = gallery.calibrate(probes, labels, far, execution, confidence, &problems);
  return std::pair(std::move(decision.calibration), std::move(problems));
}

/// The rows that got a name, their names, and every row's score.
auto identify(const Gallery& gallery, Samples queries, const Cut& cut, const Execution& execution) {
  Identities found = gallery.identify(queries, cut, execution);
  std::vector<Index> rows;
  Texts labels;
  for (Index row = 0; row < queries.rows(); ++row) {
    if (!found.labels[row]) continue;
    rows.push_back(row);
    labels.push_back(std::move(*found.labels[row]));
  }
  return std::tuple(std::move(rows), std::move(labels), std::move(found.scores),
                    std::move(found.problems));
}

auto cluster_samples(Model model, Samples samples, Span<const Index> groups,
                     Span<const IndexPair> same, Span<const IndexPair> different,
                     std::optional<double> threshold, const Execution& execution) {
  Problems problems;
  std::vector<Index> found = without_gil([&] {
    return cluster(model, samples, {groups, same, different}, threshold, execution, &problems);
  });
  return std::pair(std::move(found), std::move(problems));
}

}  // namespace

void bind_gallery(py::module_& module) {
  py::enum_<Pooling>(module, "Pooling")
      .value("max", Pooling::kMax)
      .value("mean", Pooling::kMean)
      .value("template", Pooling::kTemplate);
  py::enum_<LabelType>(module, "LabelType")
      .value("strings", LabelType::kStrings)
      .value("integers", LabelType::kIntegers)
      .value("undecided", LabelType::kUndecided);
  module.def("cluster", &cluster_samples);
  module.def("make_template", &make_template, NoGil());
  py::class_<OpenSetThreshold>(module, "OpenSetThreshold")
      .def_readonly("threshold", &OpenSetThreshold::threshold)
      .def_readonly("far", &OpenSetThreshold::far);

  py::class_<Gallery>(module, "Gallery")
      .def(py::init([](Model model, Pooling pooling) {
             return without_gil([&] { return Gallery(model, pooling, {}, LabelType::kUndecided); });
           }),
           "model"_a, "pooling"_a)
      .def("add", &add_samples, NoGil())
      .def("rename", &Gallery::rename, NoGil())
      .def("with_model", &with_model, NoGil())
      .def("samples_of", &Gallery::samples_of, NoGil())
      .def("remove_ids", &Gallery::remove_ids, NoGil())
      .def("remove_labels", &Gallery::remove_labels, NoGil())
      .def("size", &Gallery::size, NoGil())
      .def("ids", &Gallery::ids, NoGil())
      .def("labels_of", &Gallery::labels_of, NoGil())
      .def("model", &Gallery::model, py::return_value_policy::copy, NoGil())
      .def("pooling", &Gallery::pooling, NoGil())
      .def("people", &Gallery::people, NoGil())
      .def("contains", &Gallery::contains, NoGil())
      .def("label_type", &Gallery::label_type, NoGil())
      .def("search", &search)
      .def("best_people", &best_people, NoGil())
      .def("claim_scores", &Gallery::claim_scores, NoGil())
      .def("claim_thresholds", &Gallery::claim_thresholds, NoGil())
      .def("identify", &identify, NoGil())
      .def("verify", &Gallery::verify, NoGil())
      .def("calibrate", &calibrate_gallery, NoGil())
      .def("calibration", &Gallery::calibration, NoGil())
      .def("is_calibrated",
           [](const Gallery& self) {
             return without_gil([&] { return self.decision().has_value(); });
           })
      .def("threshold", &Gallery::threshold, NoGil())
      .def("open_set_threshold", &Gallery::open_set_threshold, NoGil())
      .def("to_bytes",
           [](const Gallery& self) {
             return py::bytes(without_gil([&] { return to_bytes(self); }));
           })
      .def("save", py::overload_cast<const Gallery&, const std::filesystem::path&>(&save), NoGil());
}

}  // namespace pvcore::bindings
