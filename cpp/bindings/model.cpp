// The model, its parts, and its scores.
#include <pybind11/stl/filesystem.h>

#include "casters.hpp"

namespace pvcore::bindings {
namespace {

void bind_steps(py::module_& module) {
  py::class_<Columns>(module, "Columns")
      .def(py::init<Index, Index>())
      .def_readonly("first", &Columns::first)
      .def_readonly("count", &Columns::count);
  py::class_<Centre>(module, "Centre")
      .def(py::init<std::vector<double>>())
      .def_readonly("mean", &Centre::mean);
  py::class_<Projection>(module, "Projection")
      .def(py::init<Matrix>())
      .def_readonly("components", &Projection::components);
  py::class_<UnitLength>(module, "UnitLength").def(py::init<>());
  py::class_<KernelValues>(module, "KernelValues").def(py::init<Kernel, Matrix>());

  py::class_<FeatureMap>(module, "FeatureMap")
      .def(py::init([](const py::sequence& steps) {
        FeatureMap map;
        for (const py::object step : steps) map.push_back(step.cast<Step>());
        return map;
      }))
      .def_property_readonly(
          "steps",
          [](const py::object& self) {
            py::list steps;
            for (const Step& step : self.cast<const FeatureMap&>()) {
              steps.append(py::cast(step, py::return_value_policy::reference_internal, self));
            }
            return steps;
          })
      .def("output_width", &output_width)
      .def("transform",
           [](const FeatureMap& map, Samples samples, const Execution& execution) {
             const Index width = output_width(map, samples.cols());
             py::array_t<double> mapped({samples.rows(), width});
             const Span<double> out(mapped.mutable_data(), mapped.size());
             without_gil([&] { transform(map, samples, out, execution); });
             return mapped;
           })
      .def("compose", &compose, NoGil());
}

void bind_terms(py::module_& module) {
  py::class_<Distance>(module, "Distance").def(py::init<>());
  py::class_<InnerProduct>(module, "InnerProduct").def(py::init<>());
  py::class_<Quadratic>(module, "Quadratic").def(py::init<Matrix, Matrix, std::vector<double>>());
  py::class_<SparseQuadratic>(module, "SparseQuadratic")
      .def(py::init([](std::vector<double> a, Span<const IndexPair> index,
                       std::vector<double> values, std::vector<double> c) {
        return SparseQuadratic{a, {index.begin(), index.end()}, values, c};
      }));
  py::class_<Term>(module, "Term")
      .def(py::init<FeatureMap, Form, double>(), "map"_a, "form"_a, "weight"_a = 1.0)
      .def_readonly("map", &Term::map);
  py::class_<NormalisedTerm>(module, "NormalisedTerm")
      .def_property_readonly("model", [](const NormalisedTerm& self) { return self.model(); })
      .def_property_readonly("size",
                             [](const NormalisedTerm& self) { return self.cohort().rows(); })
      .def_property_readonly("top", &NormalisedTerm::top);
}

// For one pair, Python's checks and conversions would take longer than the score. This gives None
// for whatever needs them: another shape or type, a bad value, or a sample to warn of.
py::object score_of_one_pair(const Model& model, py::handle pairs) {
  const bool is_double = is_exact<double>(pairs);
  if (!is_double && !is_exact<float>(pairs)) return py::none();
  const auto array = py::reinterpret_borrow<py::array>(pairs);
  const Index d = model.n_features();
  // A subclass may hide values, as a masked array does.
  if (Py_TYPE(pairs.ptr()) != py::detail::npy_api::get().PyArray_Type_ || array.ndim() != 3 ||
      array.shape(0) != 1 || array.shape(1) != 2 || array.shape(2) != d) {
    return py::none();
  }
  const IndexPair index{0, 1};
  const Pairs pair{is_double ? Samples(static_cast<const double*>(array.data()), 2, d)
                             : Samples(static_cast<const float*>(array.data()), 2, d),
                   {&index, 1}};
  if (!input_problems(model, pair, true).empty()) return py::none();
  try {
    const double score = without_gil([&] { return pair_scores(model, pair)[0]; });
    py::array_t<double> result(1);
    *result.mutable_data() = score;
    return result;
  } catch (const std::invalid_argument&) {
    return py::none();
  }
}

// Its version, and its JSON.
py::object python_state(const Model& model) {
  const std::optional<PythonState>& state = model.metadata.python;
  if (!state) return py::none();
  return py::make_tuple(state->version, py::bytes(state->json));
}

void set_python_state(Model& model, std::optional<std::pair<std::uint32_t, std::string>> state) {
  model.metadata.python.reset();
  if (state) model.metadata.python = PythonState{state->first, std::move(state->second)};
}

/// Returns the rows that are out of range, unless it is to throw for them.
template <class T>
std::vector<Index> embed_for_distance(const EuclideanEmbedding& embedding, Samples samples,
                                      Side side, Span<T> out, bool throws,
                                      const Execution& execution) {
  std::vector<Index> out_of_range;
  embedding.embed(samples, side, out, execution, throws ? nullptr : &out_of_range);
  return out_of_range;
}

void bind_scoring(py::module_& module) {
  py::enum_<Side>(module, "Side").value("query", Side::kQuery).value("gallery", Side::kGallery);
  module.def("pair_scores", &pair_scores, NoGil());
  module.def("score_of_one_pair", &score_of_one_pair);
  module.def("score_matrix", &score_matrix, NoGil());
  module.def("embed", &embed<float>, NoGil());
  module.def("embed", &embed<double>, NoGil());
  py::class_<EuclideanEmbedding>(module, "EuclideanEmbedding")
      .def(py::init([](Model model, const Execution& execution) {
        return without_gil([&] { return EuclideanEmbedding(model, execution); });
      }))
      .def_property_readonly("width", &EuclideanEmbedding::width)
      .def("embed", &embed_for_distance<float>, NoGil())
      .def("embed", &embed_for_distance<double>, NoGil());
  module.def("evaluate", &evaluate, "model"_a, "data"_a, "execution"_a, "max_scores"_a = kMaxScores,
             NoGil());
}

}  // namespace

// Python may change a model's threshold, calibration and metadata at any time, so calls that read
// those without the GIL first take a copy, which shares the terms.
void bind_model(py::module_& module) {
  using Texts = std::vector<std::string>;
  bind_steps(module);
  bind_terms(module);
  py::class_<Model>(module, "Model")
      .def(py::init<Index, std::vector<Term>, double>(), "n_features"_a, "terms"_a, "bias"_a = 0.0)
      .def_property_readonly("n_features", &Model::n_features)
      .def_property_readonly("terms", &Model::terms)
      .def_property_readonly("normalised_terms", &Model::normalised_terms)
      .def_property_readonly("embedding_width", &embedding_width)
      .def_readwrite("threshold", &Model::threshold)
      .def_readwrite("threshold_is_given", &Model::threshold_is_given)
      .def_property(
          "calibration", [](const Model& self) { return self.calibration; },
          [](Model& self, std::optional<Calibration> value) { self.calibration = value; })
      .def_property(
          "columns", [](const Model& self) { return self.metadata.columns; },
          [](Model& self, Texts value) { self.metadata.columns = std::move(value); })
      .def_property(
          "labels",
          [](const Model& self) { return Texts{self.metadata.labels[0], self.metadata.labels[1]}; },
          [](Model& self, const Texts& value) {
            self.metadata.labels = {value.at(0), value.at(1)};
          })
      .def_property(
          "notes", [](const Model& self) { return self.metadata.notes; },
          [](Model& self, decltype(Metadata::notes) value) {
            self.metadata.notes = std::move(value);
          })
      .def_property(
          "training", [](const Model& self) { return self.training; },
          [](Model& self, std::optional<TrainingStatistics> value) { self.training = value; })
      .def_property("python_state", &python_state, &set_python_state)
      .def("copy", [](const Model& self) { return self; })
      .def("after",
           [](Model self, const FeatureMap& map, Index n_features, const Execution& execution) {
             return without_gil([&] { return self.after(map, n_features, execution); });
           })
      .def("to_bytes",
           [](Model self) { return py::bytes(without_gil([&] { return to_bytes(self); })); })
      .def("save", [](Model self, const std::filesystem::path& path) {
        without_gil([&] { save(self, path); });
      });
  module.def("fuse", &fuse, NoGil());
  module.def("fuse_side_by_side", &fuse_side_by_side, NoGil());
  module.def("mahalanobis_model", &mahalanobis_model, NoGil());
  module.def("quadratic_model", &quadratic_model, NoGil());
  bind_scoring(module);
}

}  // namespace pvcore::bindings
