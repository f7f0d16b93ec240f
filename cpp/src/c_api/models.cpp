// Fitting, scoring, deciding and grouping, for C.
#include "c_api/boundary.hpp"
#include "pvcore/cluster.hpp"
#include "pvcore/findings.hpp"
#include "pvcore/io.hpp"
#include "pvcore/label_findings.hpp"
#include "pvcore/scoring.hpp"
#include "pvcore/verifier.hpp"

namespace pvcore::c_api {
namespace {

Span<const Index> per_sample(const Index* values, Samples samples) {
  return {values, values ? samples.rows() : 0};
}

bool has_pairs(const pvcore_labels& labels) {
  return labels.pairs || labels.same || labels.n_pairs;
}

Dataset dataset_from(Samples samples, const pvcore_labels& labels) {
  if (!has_pairs(labels)) {
    const Span<const Index> identities = array(labels.identities, samples.rows(), "identities");
    const Dataset data =
        Dataset::from_identities(samples, identities, per_sample(labels.cameras, samples));
    const LabelFindings found = label_findings(data);
    warn(label_warnings(found, std::to_string(identities[found.junk_row])));
    return data;
  }
  require(!labels.identities && !labels.cameras, "listed pairs take no identities or cameras");
  return Dataset::from_pairs({samples, pairs_from(labels.pairs, labels.n_pairs, "pairs")},
                             array(labels.same, labels.n_pairs, "same"));
}

/// Two tables as one, in which each row of the first is paired with that row of the second.
struct RowByRow {
  RowByRow(const Model& model, const pvcore_samples& first, const pvcore_samples& second) {
    const Samples left = samples_from(first, "first"), right = samples_from(second, "second");
    require(left.rows() == right.rows(), "first has ", left.rows(), " samples, but second has ",
            right.rows());
    check_samples(left, model.n_features(), "first");
    check_samples(right, model.n_features(), "second");
    table = Matrix(2 * left.rows(), left.cols());
    for (Index i = 0; i < left.rows(); ++i) {
      left.copy_row(i, &table(2 * i, 0));
      right.copy_row(i, &table(2 * i + 1, 0));
      index.push_back({2 * i, 2 * i + 1});
    }
  }
  Pairs pairs() const { return {table, index}; }

  Matrix table;
  std::vector<IndexPair> index;
};

std::string summary_of(const VerifierReport& report) {
  std::ostringstream text;
  text.precision(3);
  for (const auto& [name, weight] : report.members) {
    text << "Chosen: " << name << ", with weight " << weight << "\n";
  }
  text << "Reason: " << report.reason << "\n";
  if (!report.assumptions.empty()) text << "Assumed: " << report.assumptions << "\n";
  if (const auto& held_out = report.comparison) {
    text << "On " << held_out->n_people << " held-out people: EER " << held_out->chosen.eer.value
         << ", and TAR " << held_out->chosen.tar.value << " at a FAR of " << held_out->tar_far
         << "\nThe raw cosine: EER " << held_out->cosine.eer.value << ", and TAR "
         << held_out->cosine.tar.value << "\n";
  }
  return text.str();
}

}  // namespace
}  // namespace pvcore::c_api

using namespace pvcore;
using namespace pvcore::c_api;

pvcore_status pvcore_fit_verifier(pvcore_samples samples, const pvcore_labels* labels,
                                  const pvcore_options* options, pvcore_model** model) {
  return guarded([&] {
    pvcore_model*& out = emptied(model, "model");
    const Samples table = samples_from(samples, "samples");
    const pvcore_labels known = labels ? *labels : pvcore_labels{};
    const Settings settings(options);
    VerifierOptions wanted;
    wanted.target = settings.target;
    wanted.seed = settings.seed;
    const bool is_labelled = known.identities || has_pairs(known);
    const auto [fitted, report] =
        is_labelled
            ? fit_verifier(dataset_from(table, known), wanted, settings.execution)
            : fit_verifier(table, per_sample(known.cameras, table), wanted, settings.execution);

    TrainingProblems problems = training_problems(table);
    problems.dominant_columns.clear();  // Some candidates even them out.
    warn(training_warnings(problems));
    if (is_labelled && !report.comparison) {
      warn({fitted.calibration ? "The people are too few to hold any out, so the raw cosine is kept"
                               : "The people are too few to hold any out, so no rate is promised"});
    }
    if (fitted.calibration) warn_of_rate(*fitted.calibration);
    warn_if_no_threshold(fitted.threshold);
    const Estimate none{NAN};
    out = new pvcore_model{fitted, summary_of(report), report.expected_far.value_or(none).value,
                           report.expected_tar.value_or(none).value};
  });
}

pvcore_status pvcore_model_load(const char* path, pvcore_model** model) {
  return guarded([&] {
    pvcore_model*& out = emptied(model, "model");
    out = new pvcore_model{load_model(path_from(path))};
  });
}

pvcore_status pvcore_model_save(const pvcore_model* model, const char* path) {
  return guarded([&] { save(given(model, "model").model, path_from(path)); });
}

void pvcore_model_free(pvcore_model* model) { delete model; }

pvcore_status pvcore_model_describe(const pvcore_model* model, pvcore_model_info* info) {
  return guarded([&] {
    const pvcore_model& own = given(model, "model");
    given(info, "info") = {own.model.n_features(), own.model.threshold, own.expected_far,
                           own.expected_tar, own.summary.c_str()};
  });
}

pvcore_status pvcore_model_score(const pvcore_model* model, pvcore_samples first,
                                 pvcore_samples second, const pvcore_options* options,
                                 double* scores) {
  return guarded([&] {
    const Model& own = given(model, "model").model;
    const RowByRow joined(own, first, second);
    const Span<double> out = array(scores, first.rows, "scores");
    const std::vector<double> found = pair_scores(own, joined.pairs(), Settings(options).execution);
    warn(input_problems(own, joined.pairs(), /*quickly=*/true), "The input");
    std::copy(found.begin(), found.end(), out.begin());
  });
}

pvcore_status pvcore_model_decide(const pvcore_model* model, pvcore_samples first,
                                  pvcore_samples second, const pvcore_options* options,
                                  pvcore_verdict* verdicts) {
  return guarded([&] {
    const Model& own = given(model, "model").model;
    const RowByRow joined(own, first, second);
    const Span<pvcore_verdict> out = array(verdicts, first.rows, "verdicts");
    const Settings settings(options);
    write_verdicts(predict(own, joined.pairs(), settings.cut, settings.execution), own.calibration,
                   "The input", out);
  });
}

pvcore_status pvcore_model_calibrate(pvcore_model* model, pvcore_samples samples,
                                     const pvcore_labels* labels, const pvcore_options* options) {
  return guarded([&] {
    pvcore_model& own = given(model, "model");
    const Dataset data = dataset_from(samples_from(samples, "samples"), given(labels, "labels"));
    const Settings settings(options);
    Model calibrated = own.model;
    calibrate_model(calibrated, data, settings.target, settings.execution);
    warn_of_rate(*calibrated.calibration);
    own.model = std::move(calibrated);
    own.expected_far = own.expected_tar = NAN;
  });
}

pvcore_status pvcore_cluster(const pvcore_model* model, pvcore_samples samples,
                             const pvcore_known_groups* known, const pvcore_options* options,
                             int64_t* groups) {
  return guarded([&] {
    const Samples table = samples_from(samples, "samples");
    const Span<Index> out = array(groups, table.rows(), "groups");
    const pvcore_known_groups hints = known ? *known : pvcore_known_groups{};
    const KnownGroups earlier{per_sample(hints.groups, table),
                              pairs_from(hints.same, hints.n_same, "same"),
                              pairs_from(hints.different, hints.n_different, "different")};
    const Settings settings(options);
    std::vector<InputProblem> problems;
    const std::vector<Index> found = cluster(given(model, "model").model, table, earlier,
                                             settings.cut.threshold, settings.execution, &problems);
    warn(problems, "samples");
    std::copy(found.begin(), found.end(), out.begin());
  });
}
