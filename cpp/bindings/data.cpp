// Labelled data and the pair kernel.
#include "../src/base/dispersion.hpp"
#include "../src/pairs/repeats.hpp"
#include "casters.hpp"
#include "pvcore/label_findings.hpp"

namespace pvcore::bindings {
namespace {

template <class T>
void fill_pair_gram(const Pairs& rows, const std::optional<Pairs>& cols, const Kernel& kernel,
                    Span<T> out, const Execution& execution) {
  pair_gram(rows, cols ? *cols : rows, kernel, out, execution);
}

}  // namespace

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
      .def_property_readonly("n_different", &Dataset::n_different)
      .def("without_repeats", &without_repeats, py::keep_alive<0, 1>(), NoGil())
      .def("listed", [](const Dataset& data) {
        const DatasetLabels labels(data);
        return std::pair(labels.index, labels.same);
      });
  module.def("label_findings", [](const Dataset& data) {
    const LabelFindings found = without_gil([&] { return label_findings(data); });
    return std::tuple(found.n_repeats, found.n_same, found.n_junk_pairs, found.junk_row);
  });
  module.def("label_warnings",
             [](Index n_repeats, Index n_same, Index n_junk_pairs, const std::string& junk_label) {
               return label_warnings({n_repeats, n_same, n_junk_pairs}, junk_label);
             });
  module.def("dispersion_of", [](Samples samples) {
    const Dispersion found = without_gil([&] { return dispersion_of(samples); });
    return std::pair(found.mean, found.radius);
  });
  module.def("rows_without_repeats", &rows_without_repeats, NoGil());

  py::enum_<KernelType>(module, "KernelType")
      .value("linear", KernelType::kLinear)
      .value("rbf", KernelType::kRbf)
      .value("poly", KernelType::kPoly)
      .value("chi2", KernelType::kChi2);
  py::class_<Kernel>(module, "Kernel").def(py::init<KernelType, double, int, double>());
  module.def("pair_gram", &fill_pair_gram<double>, NoGil());
  module.def("pair_gram", &fill_pair_gram<float>, NoGil());
}

}  // namespace pvcore::bindings
