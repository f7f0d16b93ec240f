// The gallery. Every call releases the GIL before it waits for the gallery's lock, because a call
// that holds that lock takes the GIL to poll for signals.
#include <pybind11/stl/filesystem.h>

#include "casters.hpp"

namespace pvcore::bindings {
namespace {

py::tuple search(const Gallery& gallery, Samples queries, Index k, const Execution& execution) {
  SearchResult found = without_gil([&] { return gallery.search(queries, k, execution); });
  return py::make_tuple(own(std::move(found.scores), {queries.rows(), found.k}),
                        own(std::move(found.ids), {queries.rows(), found.k}));
}

auto best_people(const Gallery& gallery, Samples queries, const Execution& execution) {
  const std::vector<Candidate> best = gallery.best_people(queries, execution);
  return std::tuple(column(best, &Candidate::label), column(best, &Candidate::score));
}

}  // namespace

void bind_gallery(py::module_& module) {
  py::enum_<Pooling>(module, "Pooling").value("max", Pooling::kMax).value("mean", Pooling::kMean);
  py::class_<OpenSetThreshold>(module, "OpenSetThreshold")
      .def_readonly("threshold", &OpenSetThreshold::threshold)
      .def_readonly("far", &OpenSetThreshold::far)
      .def_readonly("n_impostors", &OpenSetThreshold::n_impostors);

  py::class_<Gallery>(module, "Gallery")
      .def(py::init([](Model model, Pooling pooling, py::detail::Notes notes) {
             return without_gil([&] { return Gallery(model, pooling, notes); });
           }),
           "model"_a, "pooling"_a, "notes"_a)
      .def("add", &Gallery::add, NoGil())
      .def("remove_ids", &Gallery::remove_ids, NoGil())
      .def("remove_labels", &Gallery::remove_labels, NoGil())
      .def("size", &Gallery::size, NoGil())
      .def("ids", &Gallery::ids, NoGil())
      .def("labels_of", &Gallery::labels_of, NoGil())
      .def("model", &Gallery::model, py::return_value_policy::copy, NoGil())
      .def("pooling", &Gallery::pooling, NoGil())
      .def("notes", &Gallery::notes, NoGil())
      .def("set_note",
           [](Gallery& self, const py::str& key, const py::str& value) {
             const std::string key_bytes = to_utf8(key), value_bytes = to_utf8(value);
             without_gil([&] { self.set_note(key_bytes, value_bytes); });
           })
      .def("search", &search)
      .def("best_people", &best_people, NoGil())
      .def("claim_scores", &Gallery::claim_scores, NoGil())
      .def("calibrate", &Gallery::calibrate, NoGil())
      .def("threshold", &Gallery::threshold, NoGil())
      .def("open_set_threshold", &Gallery::open_set_threshold, NoGil())
      .def("to_bytes",
           [](const Gallery& self) {
             return py::bytes(without_gil([&] { return to_bytes(self); }));
           })
      .def("save", py::overload_cast<const Gallery&, const std::filesystem::path&>(&save), NoGil());
}

}  // namespace pvcore::bindings
