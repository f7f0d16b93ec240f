// From a collection without labels to a calibrated model: group it, learn from its neighbours if
// people recur, and set the threshold between groups that the model has not seen.
#include "base/checks.hpp"
#include "grouping/linkage.hpp"
#include "grouping/own_cut.hpp"
#include "learners/shrinkage.hpp"
#include "pvcore/folds.hpp"
#include "pvcore/verifier.hpp"
#include "verifier/screening.hpp"
#include "verifier/unlabelled_links.hpp"
#include "verifier/unlabelled_rates.hpp"

namespace pvcore {
namespace {

// The least error would take the scores of true same pairs. This is also what `identify` assumes.
constexpr double kRateWithoutLabels = 0.01;
// Finding the neighbours among so many takes seconds, and the covariances gain little from more.
constexpr Index kCollectionRows = 16'384;
// On training people, fewer gained nothing over the cosine. A fold then holds out eight.
constexpr Index kLeastRecurring = 32, kGroupFolds = 4;
constexpr Index kMostLearnedWidth = 4096;  // Five eigendecompositions of more take many minutes.
// Otherwise one much photographed person would pass for the usual face.
constexpr Index kRowsOfAPerson = 32;
// Either makes two million pairs.
constexpr Index kRowsToCalibrate = 2048, kRowsOfAFold = 1024;
constexpr Index kRowsToShowACamera = 32;  // The mean of fewer is mostly who they are.

void refuse_options_for_labels(const VerifierOptions& options) {
  const LearnerKind kind = options.learner;
  require(
      options.own_learners.empty() &&
          (kind == LearnerKind::kAny || kind == LearnerKind::kPlda || kind == LearnerKind::kCosine),
      "this learner needs labels: without them, only PLDA and the cosine can be fitted");
  require(!options.whitener && options.descriptors.empty() && options.privileged.rows() == 0,
          "a whitener, blocks of columns and privileged features need labels");
}

std::vector<Index> ordinary_rows(Samples samples) {
  const std::vector<bool> is_wild = wild_or_zero(samples);
  std::vector<Index> rows = numbers_where(samples.rows(), [&](Index row) { return !is_wild[row]; });
  require(!rows.empty(), "X has no row that is not all zeros");
  return rows;
}

/// Otherwise a sample's neighbours would be those of the most similar camera.
Mat without_camera_means(Mat points, Span<const Index> cameras) {
  const RowVec overall = points.colwise().mean();
  const Groups views = Groups::by(cameras);
  Mat sums = Mat::Zero(views.count(), points.cols());
  for (Index i = 0; i < cameras.size(); ++i) sums.row(views.of[i]) += points.row(i) - overall;
  for (Index i = 0; i < cameras.size(); ++i) {
    const Index size = views.sizes[views.of[i]];
    if (size >= kRowsToShowACamera)
      points.row(i) -= sums.row(views.of[i]) / static_cast<double>(size);
  }
  return points;
}

Groups own_groups(const Mat& points, const Execution& execution) {
  const Model distance(points.cols(), {Term{{}, Distance{}}});
  const std::vector<Index> rows = first_numbers(points.rows());
  Partition partition(points.rows());
  const double cut = own_cut(distance, points, rows, {}, execution);
  link_groups(distance, points, rows, {}, {cut}, partition, execution);
  return Groups::by(partition.numbers());
}

/// The samples that a fit rests on.
struct Collection {
  Mat samples, unit;
  Mat points;  ///< Among which neighbours and groups are found.
  std::vector<Index> cameras;
  Groups groups;
};

Collection grouped_collection(Samples samples, Span<const Index> all_cameras, std::uint32_t seed,
                              const Execution& execution) {
  const std::vector<Index> rows = runs_among(ordinary_rows(samples), kCollectionRows, seed);
  const std::vector<Index> cameras = at_places(all_cameras, rows);
  const Mat some = gather(samples, rows);
  Mat unit(some.rows(), some.cols());
  transform({UnitLength{}}, some, {unit.data(), unit.size()}, execution);
  const Mat points = without_camera_means(unit, cameras);
  const Groups groups = own_groups(points, execution);

  const Members members(groups);
  std::vector<Index> kept;
  for (Index group = 0; group < groups.count(); ++group) {
    kept = evenly_spaced(members[group], kRowsOfAPerson, std::move(kept));
  }
  return {gather(some, kept), gather(unit, kept), gather(points, kept), at_places(cameras, kept),
          Groups::by(at_places(groups.of, kept))};
}

/// Those whose samples are more than near-duplicates of each other.
Index count_recurring(const Groups& groups, const std::vector<IndexPair>& links) {
  std::vector<bool> recurs(groups.count());
  for (const auto [i, j] : links) {
    if (groups.of[i] == groups.of[j]) recurs[groups.of[i]] = true;
  }
  return std::count(recurs.begin(), recurs.end(), true);
}

double share_between(const Groups& groups, const std::vector<IndexPair>& links) {
  double count = 0;
  for (const auto [i, j] : links) count += groups.of[i] != groups.of[j];
  return count / static_cast<double>(links.size());
}

/// The model of everybody. A learned model tells its own samples apart far better than new people,
/// so `trials` gets the scores of each fold under a model of the others. Those are shrunk alike,
/// which keeps them on one scale.
Model cross_fitted(const Mat& unit, const std::vector<IndexPair>& links, const Groups& groups,
                   Span<const Index> order, GroupTrials& trials, const Execution& execution) {
  const double n_people = std::min<double>(people_behind(links, unit.rows()), groups.count());
  const Members members(groups);
  const std::vector<Index> folds = sample_folds(order, kGroupFolds);
  for (Index fold = 0; fold < kGroupFolds; ++fold) {
    std::vector<Index> held_out;
    std::vector<bool> used(unit.rows(), true);
    for (Index k = 0; k < order.size(); ++k) {
      if (folds[k] != fold) continue;
      held_out.push_back(order[k]);
      for (const Index row : members[order[k]]) used[row] = false;
    }
    const Model model = plda_of_links(unit, links, used, n_people, execution);
    trials.score(model, held_out, kRowsOfAFold, execution);
  }
  return plda_of_links(unit, links, std::vector<bool>(unit.rows(), true), n_people, execution);
}

std::string assumed(const Groups& groups, bool has_learned, bool has_cameras) {
  std::ostringstream text;
  text << "There were no labels. ";
  if (has_learned) text << "Near neighbours stood in for pairs of one person. ";
  text << "The samples that were looked at fell into " << groups.count()
       << " groups, and the threshold takes samples of different groups"
       << (has_cameras ? " and cameras" : "")
       << " for different people. It is strict where one person is in several groups. How many "
          "true pairs pass it is unknown: that takes labelled people.";
  return text.str();
}

}  // namespace

VerifierResult fit_verifier(Samples samples, Span<const Index> all_cameras,
                            const VerifierOptions& options, const Execution& execution) {
  Target target = options.target;
  check_target(target);
  target.false_accept_rate = target.false_accept_rate.value_or(kRateWithoutLabels);
  refuse_options_for_labels(options);
  const Index width = samples.cols();
  require(samples.rows() > 0 && width > 0, "X is empty");
  require(all_cameras.empty() || all_cameras.size() == samples.rows(), "there are ",
          all_cameras.size(), " cameras for ", samples.rows(), " samples");
  require(Groups::by(all_cameras).count() != 1,
          "only pairs across cameras count, but all samples have one camera: leave cameras out");

  const auto [collection, unit, points, cameras, groups] =
      grouped_collection(samples, all_cameras, options.seed, execution);
  const bool suits_plda = width >= kLeastShrunkWidth && width <= kMostLearnedWidth;
  const bool may_learn = suits_plda && options.learner != LearnerKind::kCosine;
  std::vector<IndexPair> links;
  if (may_learn && groups.n_pairs() > 0) links = mutual_neighbours(points, cameras, execution);
  const Index n_recurring = count_recurring(groups, links);
  const bool learns = n_recurring >= kLeastRecurring;

  const std::vector<Index> order = shuffled(first_numbers(groups.count()), options.seed);
  GroupTrials trials(collection, groups, cameras);
  Model model = learns ? cross_fitted(unit, links, groups, order, trials, execution)
                       : Model(width, {Term{{UnitLength{}}, InnerProduct{}}});
  if (!learns) trials.score(model, order, kRowsToCalibrate, execution);
  model.threshold = kInfinity;
  if (std::optional<Decision> decision =
          trials.decision(target, learns ? share_between(groups, links) : 0)) {
    model.threshold = decision->threshold, model.calibration = std::move(decision->calibration);
  }
  model.training = training_statistics(Dataset::from_identities(collection, groups.of));

  VerifierReport report;
  report.members = {{learns ? "PLDA" : "raw cosine", 1}};
  report.reason = learns        ? std::to_string(n_recurring) + " people seem to recur"
                  : !suits_plda ? "without labels, nothing is learned at this number of features"
                  : !may_learn  ? "it was asked for"
                  : n_recurring == 0 ? "the collection shows no repeated people to learn from"
                                     : "too few people recur to learn from";
  report.assumptions = assumed(groups, learns, !cameras.empty());
  if (model.threshold < kInfinity) report.expected_far = Estimate{*target.false_accept_rate};
  return {std::move(model), std::move(report)};
}

}  // namespace pvcore
