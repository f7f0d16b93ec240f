// The ROC and its costs, calibration, ranking and the audit.
#include "../src/metrics/sort_scores.hpp"
#include "casters.hpp"

namespace pvcore::bindings {
namespace {

// NumPy's vectorised sort is quicker than the core's, which sorted input spares.
Roc roc_of_trials(Span<const double> scores, Span<const std::uint8_t> same) {
  if (same.size() != scores.size()) throw py::value_error("scores and same differ in length");
  ScoresByClass split = without_gil([&] { return split_scores(scores, same); });
  for (std::vector<double>* values : {&split.genuine, &split.impostor}) {
    // An array with a base is a view, and no copy.
    py::array(static_cast<py::ssize_t>(values->size()), values->data(), py::none()).attr("sort")();
  }
  return without_gil([&] { return Roc(std::move(split.genuine), std::move(split.impostor)); });
}

template <const std::vector<double>& (Roc::*scores)() const>
py::array scores_view(const py::object& self) {
  const std::vector<double>& values = (self.cast<const Roc&>().*scores)();
  py::array view(static_cast<py::ssize_t>(values.size()), values.data(), self);
  view.attr("setflags")("write"_a = false);
  return view;
}

auto curve_columns(const Roc& roc) {
  const std::vector<OperatingPoint> points = roc.curve();
  return std::tuple(column(points, &OperatingPoint::threshold),
                    column(points, &OperatingPoint::far), column(points, &OperatingPoint::tar));
}

/// first_ranks, average_precisions, cmc, mean_ap, n_dropped
auto summary_columns(const std::vector<QueryOutcome>& outcomes, Index max_rank, bool trapezoid) {
  RetrievalSummary summary = summarise(outcomes, max_rank, trapezoid);
  const auto precision =
      trapezoid ? &QueryOutcome::trapezoid_precision : &QueryOutcome::average_precision;
  return std::tuple(column(outcomes, &QueryOutcome::first_rank), column(outcomes, precision),
                    std::move(summary.cmc), summary.mean_ap, summary.n_dropped);
}

py::tuple fields_of(const ErrorRates& rates) {
  return py::make_tuple(rates.far, rates.frr, py::tuple(py::cast(rates.far_interval)),
                        py::tuple(py::cast(rates.frr_interval)), rates.n_people, rates.n_same,
                        rates.n_different);
}

py::tuple audit_fields(Model model, const Dataset& data, double threshold, Span<const Index> groups,
                       Span<const Index> cameras, const Execution& execution) {
  const Audit found =
      without_gil([&] { return audit(model, data, threshold, groups, cameras, execution); });
  py::dict by_group, by_cameras;
  for (const auto& [key, rates] : found.groups) by_group[py::cast(key)] = fields_of(rates);
  for (const auto& [key, rates] : found.cameras) by_cameras[py::cast(key)] = fields_of(rates);
  return py::make_tuple(fields_of(found.overall), by_group, by_cameras);
}

}  // namespace

void bind_metrics(py::module_& module) {
  py::class_<OperatingPoint>(module, "OperatingPoint")
      .def_readonly("threshold", &OperatingPoint::threshold)
      .def_readonly("tar", &OperatingPoint::tar);
  py::class_<Roc>(module, "Roc")
      .def(py::init([](std::vector<double> genuine, std::vector<double> impostor) {
             return without_gil([&] { return Roc(std::move(genuine), std::move(impostor)); });
           }),
           "genuine"_a, "impostor"_a)
      .def_static("of_trials", &roc_of_trials)
      .def_property_readonly("genuine", &scores_view<&Roc::genuine>)
      .def_property_readonly("impostor", &scores_view<&Roc::impostor>)
      .def("auc", &Roc::auc, NoGil())
      .def("eer", &Roc::eer, NoGil())
      .def("at_far", &Roc::at_far)
      .def("cllr", &Roc::cllr, NoGil())
      .def("min_cllr", &Roc::min_cllr, NoGil())
      .def("curve", &curve_columns, NoGil())
      .def("errors_at",
           [](const Roc& roc, double threshold) {
             const Errors errors = errors_at(roc, threshold);
             return std::pair(errors.far, errors.frr);
           })
      .def(
          "best_accuracy",
          [](const Roc& roc) {
            const Accuracy best = best_accuracy(roc);
            return std::pair(best.threshold, best.share);
          },
          NoGil())
      .def(
          "cost",
          [](const Roc& roc, std::optional<double> threshold, double p_target, double c_miss,
             double c_fa) {
            const Costs costs{p_target, c_miss, c_fa};
            return threshold ? detection_cost(roc, *threshold, costs)
                             : min_detection_cost(roc, costs);
          },
          NoGil());

  py::class_<RateCurve>(module, "RateCurve")
      .def_readonly("confidence", &RateCurve::confidence)
      .def_readonly("n_people", &RateCurve::n_people);
  py::class_<Calibration>(module, "Calibration")
      .def_readonly("slope", &Calibration::slope)
      .def_readonly("intercept", &Calibration::intercept)
      .def_readonly("p_target", &Calibration::p_target)
      .def_readwrite("far", &Calibration::far)
      .def_readonly("n_impostors", &Calibration::n_impostors)
      .def_readonly("curve", &Calibration::curve)
      .def("threshold_for", &Calibration::require_threshold_for)
      .def("llr", [](const Calibration& self, std::vector<double> scores) {
        for (double& score : scores) score = self.llr(score);
        return scores;
      });
  module.def("probability",
             [](std::vector<double> scores, double slope, double intercept, double p_target) {
               Calibration line;
               line.slope = slope, line.intercept = intercept, line.p_target = p_target;
               for (double& score : scores) score = line.probability(score);
               return scores;
             });

  module.def("check_camera_names", &check_camera_names);
  module.def(
      "count_repeats",
      [](Samples queries, Samples gallery, const RetrievalLabels& labels) {
        return find_repeats(queries, gallery, labels).count;
      },
      NoGil());
  module.def(
      "rank_queries",
      [](Samples scores, const RetrievalLabels& labels, Index max_rank, bool trapezoid,
         const Execution& execution) {
        return summary_columns(rank_queries(scores, labels, execution), max_rank, trapezoid);
      },
      NoGil());
  module.def(
      "rank_queries_by_model",
      [](const Model& model, Samples queries, Samples gallery, const RetrievalLabels& labels,
         bool rerank, Index max_rank, bool trapezoid, const Execution& execution) {
        return summary_columns(
            rerank ? rank_queries_reranked(model, queries, gallery, labels, execution)
                   : rank_queries(model, queries, gallery, labels, execution),
            max_rank, trapezoid);
      },
      NoGil());
  module.def(
      "evaluate_between",
      [](const Model& model, Samples queries, Samples gallery, const RetrievalLabels& labels,
         const Execution& execution) {
        return evaluate_between(model, queries, gallery, labels, execution);
      },
      NoGil());
  module.def("identification_rate", &identification_rate, NoGil());
  module.def("audit", &audit_fields);
  module.attr("MAX_AUDITED_CAMERAS") = kMaxAuditedCameras;
}

}  // namespace pvcore::bindings
