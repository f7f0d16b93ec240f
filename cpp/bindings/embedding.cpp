// Vectors whose Euclidean distances rank as the scores do.
#include "casters.hpp"
#include "pvcore/euclidean_embedding.hpp"

namespace pvcore::bindings {
namespace {

/// Returns the rows that are out of range, unless it is to throw for them.
template <class T>
std::vector<Index> embed_for_distance(const EuclideanEmbedding& embedding, Samples samples,
                                      Side side, Span<T> out, bool throws,
                                      const Execution& execution) {
  std::vector<Index> out_of_range;
  embedding.embed(samples, side, out, execution, throws ? nullptr : &out_of_range);
  return out_of_range;
}

}  // namespace

void bind_embedding(py::module_& module) {
  py::class_<EuclideanEmbedding>(module, "EuclideanEmbedding")
      .def(py::init([](Model model, const Execution& execution) {
        return without_gil([&] { return EuclideanEmbedding(model, execution); });
      }))
      .def_property_readonly("width", &EuclideanEmbedding::width)
      .def("embed", &embed_for_distance<float>, NoGil())
      .def("embed", &embed_for_distance<double>, NoGil());
}

}  // namespace pvcore::bindings
