// Grouping by person.
#include "casters.hpp"

namespace pvcore::bindings {

void bind_grouping(py::module_& module) {
  module.def("cluster", [](Model model, Samples samples, Span<const Index> groups,
                           Span<const IndexPair> same, Span<const IndexPair> different,
                           std::optional<double> threshold, const Execution& execution) {
    std::vector<InputProblem> problems;
    std::vector<Index> found = without_gil([&] {
      return cluster(model, samples, {groups, same, different}, threshold, execution, &problems);
    });
    return std::pair(std::move(found), std::move(problems));
  });
}

}  // namespace pvcore::bindings
