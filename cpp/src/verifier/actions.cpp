#include "verifier/actions.hpp"

#include "base/checks.hpp"
#include "learners/plda.hpp"
#include "learners/shrinkage.hpp"
#include "pvcore/cohort.hpp"
#include "pvcore/ladf.hpp"
#include "verifier/student.hpp"

namespace pvcore::actions {
namespace {

Actions action(std::string name, std::function<Outcome(Stage&)> run,
               LearnerKind kind = LearnerKind::kAny, int traits = 0) {
  return {std::make_shared<Action>(Action{std::move(name), std::move(run), kind, traits})};
}

// The mean of the different pairs' scores, and their deviation.
std::pair<double, double> moments(Stage& stage, const Model& model) {
  const std::vector<double> scores = stage.scores(model, Stage::kReference);
  const double mean = view(scores).mean();
  const double deviation = std::sqrt((view(scores).array() - mean).square().mean());
  return {mean, deviation > 0 ? deviation : 1};
}

Model rescaled(Stage& stage, const Model& model, std::pair<double, double> wanted) {
  const auto [mean, deviation] = moments(stage, model);
  const double factor = wanted.second / deviation;
  return fuse({model}, {factor}, wanted.first - factor * mean);
}

Model corrected(Stage& stage, Index steps) {
  LadfOptions options;
  options.loss = Loss::kLog;
  options.max_iter = steps;
  options.prior = *stage.model;
  options.training.blocks = true;
  options.training.early_stopping = false;
  return fit_ladf(stage.train(), options, stage.job.execution).model;
}

}  // namespace

Actions reduce(Index n_components) {
  constexpr double kSigma = 4;  // The mean squared distance. ERMML's loss suits this value.
  constexpr Index kScaleSamples = 2000;  // Enough to know a total variance to about one per cent.
  return action("", [=](Stage& stage) {
    const Dataset& data = stage.train();
    FeatureMap map =
        fit_whitener(data, {n_components, Whitening::kNone, 0, false}, stage.job.execution);
    const Mat few = gather(data.samples(), evenly_spaced(data.pairs().rows(), kScaleSamples));
    const double variance = (few.rowwise() - view(std::get<Centre>(map[0]).mean)).squaredNorm() /
                            static_cast<double>(few.rows());
    Matrix& components = std::get<Projection>(map[1]).components;
    if (variance > 0) components = to_matrix(view(components) * std::sqrt(kSigma / 2 / variance));
    return Outcome{std::move(map)};
  });
}

Actions whiten(const WhitenerOptions& options) {
  std::string name = options.whiten == Whitening::kNone    ? "centre("
                     : options.whiten == Whitening::kTotal ? "whiten(total, "
                                                           : "whiten(";
  if (options.n_components) name += text_of(*options.n_components, " components, ");
  return action(text_of(name, "ridge=", options.ridge, ")"), [=](Stage& stage) {
    return Outcome{fit_whitener(stage.train(), options, stage.job.execution)};
  });
}

Actions unit_length() {
  return action("unit length", [](Stage&) { return Outcome{{UnitLength{}}}; });
}

Actions into_metric() {
  return action("", [](Stage& stage) {
    const FeatureMap& map = stage.model->terms()[0].map;
    return Outcome{output_width(map, stage.width) ? map : FeatureMap()};
  });
}

Actions strongest(Index most) {
  return action("", [=](Stage& stage) {
    Term term = stage.model->terms()[0];
    auto& form = std::get<SparseQuadratic>(term.form);
    const Index count = std::min(most, length(form.a));
    form.a.resize(count), form.b_index.resize(count), form.b_values.resize(count);
    form.c.resize(count);
    Matrix& components = std::get<Projection>(term.map.back()).components;
    components = to_matrix(view(components).topRows(count));
    return Outcome{std::move(term.map), Model(count, {Term{{}, form}})};
  });
}

Actions regress() {
  return action("", [](Stage& stage) {
    return Outcome{{}, {}, Regression(stage.train(true), stage.privileged(), stage.job.execution)};
  });
}

Actions student(double trust, double floor, std::optional<double> ridge) {
  // Times features over samples, with which a covariance's error grows.
  constexpr double kRidge = 0.35;
  const auto run = [=](Stage& stage) {
    const double usual = kRidge * static_cast<double>(stage.width) /
                         static_cast<double>(stage.train().pairs().rows().size());
    return Outcome{std::any_cast<const Regression&>(stage.work)
                       .student(ridge.value_or(usual), trust, floor, stage.job.execution)};
  };
  return action(text_of("distil(trust=", trust, ")"), run, LearnerKind::kAny, Action::kInformed);
}

Actions cosine(const char* name) {
  return action(name, [](Stage& stage) {
    return Outcome{{}, Model(stage.width, {Term{{UnitLength{}}, InnerProduct{}}})};
  });
}

Actions cosine_or_distance() {
  return action("", [](Stage& stage) {
    const bool is_unit = std::holds_alternative<UnitLength>(stage.steps.back());
    return Outcome{{}, Model(stage.width, {Term{{}, is_unit ? Form(InnerProduct{}) : Distance{}}})};
  });
}

Actions scatters() {
  return action("", [](Stage& stage) {
    if (stage.width < kLeastShrunkWidth) return Outcome{};
    constexpr auto kScore = ShrunkScatters::Score::kLikelihoodRatio;
    return Outcome{{}, {}, ShrunkScatters(stage.train(), kScore, stage.job.execution)};
  });
}

Actions shrunk_plda(double evidence) {
  const auto run = [=](Stage& stage) {
    const Execution& execution = stage.job.execution;
    const auto* shared = std::any_cast<ShrunkScatters>(&stage.work);
    return Outcome{{},
                   shared ? shared->model(evidence, execution)
                          : plain_plda(Scatters(stage.train(), execution), 0, execution)};
  };
  return action(evidence == 1 ? "PLDA" : text_of("PLDA(evidence=", evidence, ")"), run,
                LearnerKind::kPlda);
}

Actions plda(double ridge) {
  const auto fit = [=](const Dataset& data, const Execution& execution) {
    const auto width = static_cast<double>(data.samples().cols());
    return plain_plda(Scatters(data, execution), ridge / width, execution);
  };
  return learn(ridge > 0 ? text_of("PLDA(ridge=", ridge, "/d)") : "PLDA", LearnerKind::kPlda, fit);
}

Actions correct(Index steps) {
  const auto run = [=](Stage& stage) { return Outcome{{}, corrected(stage, steps)}; };
  return action(text_of("LADF(max_iter=", steps, ")"), run, LearnerKind::kLadf,
                Action::kAdaptsLocally);
}

Actions correct_at_its_scale(Index steps) {
  return action("", [=](Stage& stage) {
    return Outcome{{}, rescaled(stage, corrected(stage, steps), moments(stage, *stage.model))};
  });
}

Actions standardise() {
  return action("",
                [](Stage& stage) { return Outcome{{}, rescaled(stage, *stage.model, {0, 1})}; });
}

Actions normalise(Index cohort_size) {
  const auto run = [=](Stage& stage) {
    const Execution& execution = stage.job.execution;
    CohortOptions options;
    options.size = cohort_size, options.seed = stage.job.seed;
    const auto draw = [&](const Dataset& data) {
      constexpr Index kRowsPerPoint = 2;  // `draw_cohort` reads no more.
      const std::vector<Index> rows =
          evenly_spaced(data.pairs().rows(), kRowsPerPoint * cohort_size);
      return draw_cohort(FeatureTable(data.samples(), rows, {}, execution), options, execution);
    };
    try {
      const Samples cohort = stage.cohort(kWidestEmbedding, draw);
      return Outcome{{}, cohort_normalised(*stage.model, cohort, {}, execution)};
    } catch (const std::invalid_argument& error) {  // The samples are all alike, or their scores.
      throw Unsuited(error.what());
    }
  };
  return action("cohort", run, LearnerKind::kAny, Action::kAdaptsLocally);
}

Actions learn(std::string name, LearnerKind kind,
              std::function<Model(const Dataset&, const Execution&)> fit) {
  const auto run = [=](Stage& stage) {
    return Outcome{{}, fit(stage.train(), stage.job.execution)};
  };
  return action(std::move(name), run, kind,
                kind == LearnerKind::kLadf ? Action::kAdaptsLocally : 0);
}

Actions own(const OwnLearner& learner, LearnerKind kind) {
  const auto run = [=](Stage& stage) {
    const Dataset& data = stage.train(true);
    const Model model =
        learner.takes_privileged ? learner.fit(data, stage.privileged()) : learner.fit(data, {});
    require(model.n_features() == stage.width, learner.name, " gave a model of ",
            model.n_features(), " features, but was fitted on ", stage.width);
    return Outcome{{}, model};
  };
  return action(learner.name, run, kind,
                Action::kCallsBack | (learner.takes_privileged ? Action::kInformed : 0));
}

}  // namespace pvcore::actions
