// Labelled data and the pair kernel.
#include "../src/pairs/repeats.hpp"
#include "casters.hpp"

namespace pvcore::bindings {
namespace {

template <class T>
void fill_pair_gram(const Pairs& rows, const std::optional<Pairs>& cols, const Kernel& kernel,
                    Span<T> out, const Execution& execution) {
  pair_gram(rows, cols ? *cols : rows, kernel, out, execution);
}

}  // namespace

void bind_population(py::module_& module);

void bind_data(py::module_& module) {
  const py::keep_alive<1, 2> keeps_samples;
  py::class_<Dataset>(module, "Dataset")
      .def(py::init([](Samples samples, Span<const Index> identities, Span<const Index> cameras) {
             return without_gil(
                 [&] { return Dataset::from_identities(samples, identities, cameras); });
           }),
           "samples"_a, "identities"_a, "cameras"_a = py::none(), keeps_samples)
      .def(py::init([](const Pairs& pairs, Span<const std::uint8_t> same) {
             return without_gil([&] { return Dataset::from_pairs(pairs, same); });
           }),
           "pairs"_a, "same"_a, keeps_samples)
      .def_property_readonly("n_same", &Dataset::n_same)
      .def_property_readonly("n_different", &Dataset::n_different);
  module.def("rows_without_repeats", &rows_without_repeats, NoGil());
  bind_population(module);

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
