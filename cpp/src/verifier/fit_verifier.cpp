// From labelled data to a calibrated model: screen, race, select, refit and calibrate.
#include "base/checks.hpp"
#include "choice/new_people.hpp"
#include "pvcore/input_checks.hpp"
#include "verifier/comparison.hpp"
#include "verifier/screening.hpp"
#include "verifier/table.hpp"

namespace pvcore {
namespace {

constexpr Index kRawCosine = 0;  // Its place among the candidates.
// For each descriptor. A third gained 0.2 points at most on held-out people, and widens a gallery.
constexpr Index kMaxMembers = 2;
// Three folds of more samples choose as well as five, and hold out more pairs of people.
constexpr Index kManySamples = 8192;

Rules rules_for(const VerifierOptions& options) {
  check_target(options.target);
  for (const OwnLearner& learner : options.own_learners) {
    require(!learner.takes_privileged || options.privileged.rows(),
            "This learner needs privileged features: pass privileged=");
  }
  const bool is_pinned = pins_learner(options) || options.whitener || !options.choose_whitener;
  const Index max_members = kMaxMembers * std::max<Index>(length(options.descriptors), 1) +
                            (options.privileged.rows() > 0);
  return {kRawCosine, !is_pinned, options.fuse ? max_members : 1, options.target.false_accept_rate};
}

// What remains of the folds once the choice is made.
struct Choice {
  Sum factors;
  FoldScores scores;  // the sum's
};

Choice choose(Fitter& fitter, const std::vector<Fold>& folds, const Rules& rules,
              VerifierReport& report) {
  Selection selection{{{rules.may_keep_baseline ? kRawCosine : kRawCosine + 1, 1}},
                      "too few people to compare"};
  Choice choice{selection.weights, {}};
  if (!folds.empty()) {
    const Race raced = race(fitter, folds, rules);
    selection = select_sum(*raced.finished, fitter, rules);
    report.comparison = compare(raced, selection, rules, fitter);
    choice.factors = raced.finished->factors(selection.weights);
    choice.scores = summed(choice.factors, raced.scores);
  }
  report.reason = selection.reason;
  for (const auto& [c, weight] : selection.weights) {
    report.members.push_back({fitter.candidates[c].name(), weight});
  }
  return choice;
}

}  // namespace

VerifierResult fit_verifier(const Dataset& data, const VerifierOptions& options,
                            const Execution& execution) {
  const Rules rules = rules_for(options);
  if (options.privileged.rows()) check_privileged(options.privileged, data);
  const Crowd everybody = for_the_refit(data, options.seed, execution);
  const Crowd sample = for_the_choice(everybody, options.seed);
  const bool saw_everybody = sample.n_items() == everybody.n_items();
  const Index n_splits =
      options.n_splits.value_or(everybody.n_samples() > kManySamples ? 3 : kFolds);
  const std::vector<Fold> folds = sample.folds(n_splits, options.seed);
  const std::vector<CandidateModel> candidates = candidates_for(sample, options, execution);

  VerifierReport report;
  const Fitter::Settings settings{options.privileged, options.seed, options.progress, execution};
  std::optional<Fitter> fitter(std::in_place, sample, candidates, settings);
  const Choice choice = choose(*fitter, folds, rules, report);
  if (!saw_everybody) fitter.emplace(everybody, candidates, settings);

  const bool is_cosine = members_of(choice.factors) == std::vector{kRawCosine};
  Model model = is_cosine ? Model(data.samples().cols(), {Term{{UnitLength{}}, InnerProduct{}}})
                          : fitter->refit(choice.factors, data.population());
  const ScoredTrials scored = is_cosine || folds.empty() ? among_everybody(model, *fitter)
                              : saw_everybody
                                  ? out_of_fold(choice.factors, folds, choice.scores, *fitter)
                                  : out_of_new_folds(choice.factors, n_splits, *fitter);
  if (is_cosine || !folds.empty()) {
    Trials trials = scored.view();
    if (is_cosine) trials.self_score = 1;
    Decision decision = calibrate_trials(trials, options.target);
    model.threshold = decision.threshold, model.calibration = std::move(decision.calibration);
  } else {  // A learner's own pairs are far apart, and would promise a rate that does not hold.
    model.threshold = scored.least_error();
  }
  model.training = training_statistics(everybody.data);

  const ErrorRates rates = error_rates(scored.view(), model.threshold);
  report.expected_far = {rates.far, rates.far_interval};
  report.expected_tar = {1 - rates.frr, {{1 - rates.frr_interval[1], 1 - rates.frr_interval[0]}}};
  return {std::move(model), std::move(report)};
}

}  // namespace pvcore
