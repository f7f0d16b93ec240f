// Labelled data and the pair kernel.
#include "casters.hpp"

namespace pvcore::bindings {
namespace {

template <class T>
void fill_pair_gram(const Pairs& rows, const std::optional<Pairs>& cols, const Kernel& kernel,
                    Span<T> out, const Execution& execution) {
  pair_gram(rows, cols ? *cols : rows, kernel, out, execution);
}

std::vector<IndexPair> rows_of(const Dataset& data, Span<const Index> keys) {
  std::vector<IndexPair> rows;
  for (const Index key : keys) rows.push_back(data.pair(key));
  return rows;
}

}  // namespace

void bind_data(py::module_& module) {
  const py::keep_alive<0, 1> keeps_samples;
  py::class_<Dataset>(module, "Dataset")
      .def_static("from_identities", &Dataset::from_identities, "samples"_a, "identities"_a,
                  "cameras"_a = py::none(), keeps_samples, NoGil())
      .def_static("from_pairs", &Dataset::from_pairs, keeps_samples, NoGil())
      .def("sampled", &Dataset::sampled, keeps_samples, NoGil())
      .def("rows_of", &rows_of)
      .def_property_readonly("n_same", &Dataset::n_same)
      .def_property_readonly("n_different", &Dataset::n_different);

  py::enum_<KernelType>(module, "KernelType")
      .value("linear", KernelType::kLinear)
      .value("rbf", KernelType::kRbf)
      .value("poly", KernelType::kPoly)
      .value("chi2", KernelType::kChi2);
  py::class_<Kernel>(module, "Kernel")
      .def(py::init<KernelType, double, int, double>(), "type"_a, "gamma"_a, "degree"_a, "coef0"_a)
      .def_readonly("type", &Kernel::type)
      .def_readonly("gamma", &Kernel::gamma)
      .def_readonly("degree", &Kernel::degree)
      .def_readonly("coef0", &Kernel::coef0);
  module.def("pair_gram", &fill_pair_gram<double>, NoGil());
  module.def("pair_gram", &fill_pair_gram<float>, NoGil());
}

}  // namespace pvcore::bindings
