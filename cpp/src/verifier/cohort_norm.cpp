// A person's own samples in the cohort would lower their scores, but not a new person's. So the
// first threshold comes from one fold of the people, against a cohort without them.
#include "base/checks.hpp"
#include "choice/new_people.hpp"
#include "pairs/blocks.hpp"
#include "pairs/repeats.hpp"
#include "pvcore/recipes.hpp"
#include "verifier/screening.hpp"

namespace pvcore {
namespace {

// A quarter of the people, and at most so many samples, give the error rates to about a point.
constexpr Index kCohortSplits = 4, kThresholdSamples = 1000;

// The rows of `cohort` that are not, to single precision, among `rows` of `samples`.
std::vector<Index> rows_not_among(Samples cohort, Samples samples, const std::vector<Index>& rows) {
  const Dense<float> members = gather<float>(cohort, first_numbers(cohort.rows()));
  const Dense<float> theirs = gather<float>(samples, rows);
  std::vector<Samples> sorted;
  for (Index i = 0; i < theirs.rows(); ++i) sorted.push_back(Samples(theirs).row(i));
  std::sort(sorted.begin(), sorted.end(), row_precedes);
  std::vector<Index> others;
  for (Index i = 0; i < members.rows(); ++i) {
    if (!std::binary_search(sorted.begin(), sorted.end(), Samples(members).row(i), row_precedes)) {
      others.push_back(i);
    }
  }
  return others;
}

}  // namespace

Model fit_cohort_norm(const Model& model, const Dataset& data, Samples cohort,
                      std::optional<Index> top, const CohortOptions& options,
                      const Execution& execution) {
  const auto drawn_from = [&](const std::vector<Index>& rows) {
    if (length(rows) == data.samples().rows())
      return draw_cohort(data.samples(), options, execution);
    return draw_cohort(FeatureTable(data.samples(), rows, {}, execution), options, execution);
  };
  const Matrix drawn = cohort.rows() ? Matrix() : drawn_from(data.rows());
  Model result = cohort_normalised(model, cohort.rows() ? cohort : drawn, top, execution);

  const Crowd crowd = crowd_of(data);
  const auto folds = crowd.folds(kCohortSplits, kDefaultSeed, kThresholdSamples);
  const PairSample pairs =
      folds.empty() ? crowd.pairs_among(crowd.items(), kThresholdSamples, 0) : folds[0].held_out;
  Matrix others;
  if (cohort.rows()) {
    const std::vector<Index> theirs = at_places(crowd.pairs().rows(), pairs.positions);
    others = to_matrix(gather(cohort, rows_not_among(cohort, data.samples(), theirs)));
  } else if (!folds.empty()) {
    others = drawn_from(subset(crowd.pairs(), folds[0].train)->rows());
  }
  const NormalisedTerm& term = result.normalised_terms()[0];
  const Index share = std::max<Index>(2, term.top() * others.rows() / term.cohort().rows());
  const Model judged =
      others.rows() < 2 ? result : cohort_normalised(model, others, share, execution);
  ScoredTrials trials;
  trials.add(crowd, pairs, scores_of(judged, crowd, pairs, execution));
  result.threshold = trials.least_error();
  return result;
}

}  // namespace pvcore
