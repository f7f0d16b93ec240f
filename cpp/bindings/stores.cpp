// What the stores of open_gallery need of a gallery's inner parts.
#include <pybind11/stl/filesystem.h>

#include "../src/gallery/excerpt.hpp"
#include "../src/io/freshness.hpp"
#include "../src/model/index_keys.hpp"
#include "casters.hpp"

namespace pvcore::bindings {
namespace {

using RecordColumns = std::tuple<std::vector<Index>, std::vector<std::string>,
                                 std::vector<std::string>, std::vector<double>, std::vector<Index>>;

Gallery excerpt_of(const Gallery& settings, Index next_id, RecordColumns columns, Samples samples,
                   std::optional<std::array<Index, 3>> counts, const Gallery* panel,
                   const Execution& execution) {
  std::optional<Census> whole;
  if (counts && panel) whole = {(*counts)[0], (*counts)[1], (*counts)[2], &panel->state()};
  const auto records =
      std::apply([](auto&... column) { return SampleRecords{std::move(column)...}; }, columns);
  return excerpt(settings, next_id, records, samples, whole, execution);
}

auto stored_columns(const Gallery& gallery) {
  auto [records, samples] = stored_samples(gallery);
  return std::tuple(std::move(records.ids), std::move(records.labels), std::move(records.cameras),
                    std::move(records.weights), std::move(records.standings), std::move(samples));
}

}  // namespace

void bind_stores(py::module_& module) {
  module.def("excerpt", &excerpt_of, py::keep_alive<0, 6>(), NoGil());
  module.def("stored_samples", &stored_columns, NoGil());
  module.def("next_id", &next_id_of, NoGil());
  module.def("lot", &lot_of);
  module.attr("PANEL_PEOPLE") = panel_sizes().people;
  module.attr("PANEL_POOLED_PEOPLE") = panel_sizes().pooled_people;
  module.attr("PANEL_LEAST_PEOPLE") = panel_sizes().least;
  module.def("index_keys", [](Samples vectors) {
    const IndexKeys keys = without_gil([&] { return index_keys(vectors); });
    return std::tuple(keys.lengths, keys.fingerprints, keys.reaches);
  });
  module.def("is_unchanged", &is_unchanged, NoGil());
}

}  // namespace pvcore::bindings
