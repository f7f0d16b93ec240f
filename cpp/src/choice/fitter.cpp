#include "choice/fitter.hpp"

#include <atomic>
#include <list>

#include "base/checks.hpp"
#include "choice/side_by_side.hpp"
#include "pvcore/errors.hpp"
#include "pvcore/sufficient_statistics.hpp"

namespace pvcore {
namespace {

// Fits one candidate after another, and keeps the stages that the next may share.
class FitsInTurn {
 public:
  explicit FitsInTurn(const Job& job) { stages_.emplace_back(job); }

  Stage& fit(const CandidateModel& candidate) {
    const Actions actions = candidate.space + candidate.scorer;
    const auto shared = std::mismatch(taken_.begin(), taken_.end(), actions.begin(), actions.end());
    for (auto count = taken_.end() - shared.first; count > 0; --count) {
      taken_.pop_back(), stages_.pop_back();
    }
    for (auto action = shared.second; action != actions.end(); ++action) {
      stages_.emplace_back(stages_.back(), (*action)->run(stages_.back()));
      taken_.push_back(*action);
    }
    return stages_.back();
  }

 private:
  std::list<Stage> stages_;
  Actions taken_;
};

Anchors anchors_of(const CandidateModel& candidate, Stage& stage) {
  if (candidate.fixed_anchors) return *candidate.fixed_anchors;
  return Anchors::of(stage.scores(*stage.model, Stage::kReference));
}

FoldScores on_one_fold(const CandidateModel& candidate, FitsInTurn& fits) {
  try {
    Stage& stage = fits.fit(candidate);
    const auto [median, spread] = anchors_of(candidate, stage);
    const std::vector<double> scores = stage.scores(*stage.model, Stage::kHeldOut);
    FoldScores result{{std::vector<float>(scores.size())}, {}};
    Eigen::Map<Eigen::RowVectorXf>(result.folds[0].data(), length(scores)) =
        ((view(scores).array() - median) / spread).cast<float>();
    return result;
  } catch (const OverBudget& error) {
    return {{}, error.what()};
  } catch (const Unsuited& error) {
    return {{}, error.what()};
  }
}

}  // namespace

Fitter::Fitter(const Crowd& own_crowd, const std::vector<CandidateModel>& own_candidates,
               Settings own_settings)
    : crowd(own_crowd), candidates(own_candidates), settings(std::move(own_settings)) {}

const Dataset& Fitter::data_of(const FeatureOrigin& origin) {
  if (origin.map.empty()) return crowd.data;
  const auto [table, is_new] = tables_.try_emplace(
      &origin, crowd.data.samples(), crowd.pairs().rows(), origin.map, settings.execution);
  if (is_new) data_.emplace(&origin, over_table(table->second, crowd.pairs()));
  return data_.at(&origin);
}

std::vector<std::vector<Index>> Fitter::by_origin(std::vector<Index> entrants) const {
  std::sort(entrants.begin(), entrants.end());
  std::vector<std::vector<Index>> groups;
  for (const Index c : entrants) {
    if (groups.empty() || candidates[groups.back()[0]].origin != candidates[c].origin) {
      groups.emplace_back();
    }
    groups.back().push_back(c);
  }
  return groups;
}

void Fitter::score(const std::vector<Index>& entrants, Span<const Fold> folds, const char* label,
                   ScoresByCandidate& scores) {
  const std::vector<std::vector<Index>> groups = by_origin(entrants);
  std::vector<const Dataset*> data;
  for (const auto& group : groups) data.push_back(&data_of(*candidates[group[0]].origin));
  std::vector<ScoresByCandidate> found(groups.size() * folds.size());
  std::atomic<Index> n_done{0};
  Execution watched = settings.execution;
  watched.poll = [&, shown = Index{-1}]() mutable {
    poll(settings.execution);
    if (!settings.progress || shown == n_done) return;
    settings.progress(label, shown = n_done, length(entrants) * folds.size());
  };
  const auto run = [&](Index task, const Execution& execution) {
    const Index g = task / folds.size();
    const Job job{crowd,         *data[g], settings.privileged, folds[task % folds.size()],
                  settings.seed, execution};
    FitsInTurn fits(job);
    for (const Index c : groups[g]) found[task][c] = on_one_fold(candidates[c], fits), ++n_done;
  };
  const auto calls_back = [&](Index c) { return candidates[c].has(Action::kCallsBack); };
  if (std::any_of(entrants.begin(), entrants.end(), calls_back)) {
    for (Index task = 0; task < length(found); ++task) run(task, watched);
  } else {
    side_by_side(length(found), watched, run);
  }
  poll(watched);
  for (ScoresByCandidate& of_job : found) {
    for (auto& [c, one] : of_job) {
      if (one.folds.empty()) scores[c].refusal = one.refusal;
      if (!one.folds.empty()) scores[c].folds.push_back(std::move(one.folds[0]));
    }
  }
}

FoldScores Fitter::score(const Sum& sum, Span<const Fold> folds, const char* label) {
  ScoresByCandidate scores;
  score(members_of(sum), folds, label, scores);
  return summed(sum, scores);
}

Model Fitter::refit(const Sum& sum, const Population& population) {
  const Fold everybody = crowd.fold_of(crowd.items());
  const Execution& execution = settings.execution;
  const std::map<Index, double> factors(sum.begin(), sum.end());
  std::vector<Model> models;
  std::vector<double> weights;
  double bias = 0;
  for (const std::vector<Index>& group : by_origin(members_of(sum))) {
    const FeatureOrigin& origin = *candidates[group[0]].origin;
    const Job job{crowd,
                  data_of(origin),
                  settings.privileged,
                  everybody,
                  settings.seed,
                  execution,
                  mapped_population(population, origin.map)};
    FitsInTurn fits(job);
    for (const Index c : group) {
      if (settings.progress) settings.progress("Refitting", length(models), length(sum));
      Stage& stage = fits.fit(candidates[c]);
      const auto [median, spread] = anchors_of(candidates[c], stage);
      weights.push_back(factors.at(c) / spread);
      bias -= weights.back() * median;
      // Composing merges the projections, so that scoring takes one product for them all.
      models.push_back(stage.model->after(compose(origin.map, stage.all_steps(), execution),
                                          crowd.data.samples().cols(), execution));
    }
  }
  if (settings.progress) settings.progress("Refitting", length(sum), length(sum));
  Model model = fuse(models, weights, bias);
  model.training.reset();  // It was that of one member, perhaps in other features.
  return model;
}

std::vector<Index> members_of(const Sum& sum) {
  std::vector<Index> members;
  for (const auto& term : sum) members.push_back(term.first);
  return members;
}

FoldScores summed(const Sum& sum, const ScoresByCandidate& scores) {
  FoldScores total;
  for (const auto& [c, factor] : sum) {
    const FoldScores& own = scores.at(c);
    require(own.refusal.empty(), own.refusal);
    total.folds.resize(own.folds.size());
    for (Index f = 0; f < length(own.folds); ++f) {
      const Index n = length(own.folds[f]);
      total.folds[f].resize(n);
      Eigen::Map<Eigen::VectorXf>(total.folds[f].data(), n) +=
          static_cast<float>(factor) * Eigen::Map<const Eigen::VectorXf>(own.folds[f].data(), n);
    }
  }
  return total;
}

}  // namespace pvcore
