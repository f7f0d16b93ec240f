#include "choice/candidate.hpp"

#include <numeric>

#include "base/checks.hpp"
#include "pairs/blocks.hpp"
#include "pvcore/sufficient_statistics.hpp"

namespace pvcore {

Stage::Stage(const Job& own_job)
    : job(own_job),
      width(job.data.samples().cols()),
      whole_(Dataset(job.data.samples(), subset(job.data.pairs(), job.fold.train))
                 .standing_for(job.population)) {}

Stage::Stage(Stage& before, Outcome outcome)
    : Outcome(std::move(outcome)),
      job(before.job),
      width(output_width(steps, before.width)),
      before_(&before) {}

const Dataset& Stage::train(bool compact) {
  if (before_ && steps.empty()) return before_->train(compact);
  if (whole_ && !compact) return *whole_;
  if (!compact_) {
    const Dataset& earlier = before_ ? before_->train() : *whole_;
    const FeatureTable& own =
        tables_[kTrain].emplace(earlier.samples(), earlier.pairs().rows(), steps, job.execution);
    compact_ = over_table(own, earlier.pairs())
                   .standing_for(mapped_population(earlier.population(), steps));
  }
  return *compact_;
}

FeatureTable Stage::privileged() const {
  return {job.privileged, subset(job.crowd.pairs(), job.fold.train)->rows(), {}, job.execution};
}

Samples Stage::table(Part part) {
  if (tables_[part]) return *tables_[part];
  if (!before_) {
    const PairSample& sample = part == kHeldOut ? job.fold.held_out : job.fold.reference;
    const std::vector<Index> rows = at_places(job.data.pairs().rows(), sample.positions);
    return tables_[part].emplace(job.data.samples(), rows, steps, job.execution);
  }
  const Samples earlier = before_->table(part);
  if (steps.empty()) return earlier;
  return tables_[part].emplace(earlier, first_numbers(earlier.rows()), steps, job.execution);
}

Samples Stage::cohort(Index widest, const std::function<Matrix(const Dataset&)>& draw) {
  Stage* home = nullptr;
  for (Stage* stage = this; stage; stage = stage->before_) {
    if (stage->width <= widest || (!home && !stage->before_)) home = stage;
  }
  if (!home->tables_[kCohort]) {
    const Matrix points = draw(home->train());
    home->tables_[kCohort].emplace(points, first_numbers(points.rows()), FeatureMap(),
                                   job.execution);
  }
  return table(kCohort);
}

std::vector<double> Stage::scores(const Model& scorer, Part part) {
  return scores_of(scorer, table(part), part == kHeldOut ? job.fold.held_out : job.fold.reference,
                   job.execution);
}

FeatureMap Stage::all_steps() const {
  FeatureMap map = before_ ? before_->all_steps() : FeatureMap();
  map.insert(map.end(), steps.begin(), steps.end());
  return map;
}

Actions operator+(Actions first, const Actions& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Anchors Anchors::of(std::vector<double> scores) {
  constexpr Index kScoresPerTail = 20;  // The highest twentieth marks a unit of score.
  const auto middle = scores.begin() + length(scores) / 2;
  const auto tail = scores.end() - 1 - length(scores) / kScoresPerTail;
  std::nth_element(scores.begin(), middle, scores.end());
  const double median = *middle;
  std::nth_element(middle, tail, scores.end());
  const double spread =
      std::accumulate(tail, scores.end(), 0.0) / static_cast<double>(scores.end() - tail) - median;
  if (spread > 1e-12 * std::abs(median)) return {median, spread};
  return {median, median == 0 ? 1 : std::abs(median)};
}

std::string CandidateModel::name() const {
  std::string text = origin->name;
  for (const auto& action : space + scorer) {
    if (!action->name.empty()) text += (text.empty() ? "" : " > ") + action->name;
  }
  return text;
}

bool CandidateModel::has(Action::Trait trait) const {
  const Actions all = space + scorer;
  return std::any_of(all.begin(), all.end(), [&](const auto& one) { return one->traits & trait; });
}

}  // namespace pvcore
