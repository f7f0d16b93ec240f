// The rows were chosen on the training people of nine sets, leaving out one set at a time.
// docs/verifier.md gives what each is worth. To try another method, add a row.
#include "verifier/table.hpp"

#include <set>
#include <utility>

#include "base/checks.hpp"
#include "pvcore/baselines.hpp"
#include "pvcore/ermml.hpp"
#include "pvcore/ladf.hpp"
#include "verifier/actions.hpp"
#include "verifier/origins.hpp"

namespace pvcore {
namespace {

using namespace actions;

// A wider descriptor is cut to this many principal components once, which spares each fold most of
// the work. Folds keep far fewer, so it tells them little of their held-out people.
constexpr Index kSharedComponents = 1500;
constexpr Index kMaxComponents = 600;  // More cost their cube in time, and gained on no set.
constexpr double kSmallestFit = 0.64;  // Of the samples: four fifths of a fold's four fifths.

// Classical descriptors of a few dozen people want this much more trust in the covariance within a
// person than embeddings do.
constexpr double kBoldEvidence = 16;
// Ridges, in mean variances. Classical descriptors want a thorough whitening.
const WhitenerOptions kThorough{{}, Whitening::kWithin, 0.1}, kMild{{}, Whitening::kWithin, 1};
constexpr double kPldaRidge = 4;

// LADF corrects PLDA in this many of its directions, at a fifth of the cost of 512 and nearly the
// same gain. It needs this many same pairs and people, or its steps fit those people.
constexpr Index kCorrectedDirections = 128, kManySamePairs = 3000, kManyPeople = 50;
// Few people bear few steps, so they follow the number of samples, within these bounds.
constexpr Index kSamplesPerStep = 200, kCorrectionSteps[] = {15, 100};
// About a second's work for each exact solver.
constexpr Index kHingePairs = 300'000, kMetricPairs = 3'000'000;

// A good network knows nearly all that tells people apart, so what it cannot explain is nuisance.
// With a floor under the other directions, its student can win alone, which few pairs show sooner
// than the best weights of a sum. Attributes know little, and their student can only join a sum.
constexpr double kNetworkTrust = 0.85, kNetworkFloor = 0.05, kAttributeTrust = 0.1;

// A cohort is drawn from Gaussians, which fewer samples do not fix.
constexpr Index kCohortSamples = 300;
// It has a point for every two samples, between these sizes. Its top twentieth is too noisy below
// the first, and the second is that of CohortOptions.
constexpr Index kCohortSizes[] = {1000, 4000};

Actions euclidean() {
  return learn("Euclidean", LearnerKind::kEuclidean,
               [](auto& data, auto& execution) { return fit_euclidean(data, execution); });
}

Actions kissme() {
  return learn("KISSME", LearnerKind::kKissme,
               [](auto& data, auto& execution) { return fit_kissme(data, 0, execution); });
}

Actions xqda() {
  return learn("XQDA", LearnerKind::kXqda,
               [](auto& data, auto& execution) { return fit_xqda(data, {}, execution); });
}

Actions ermml(Index steps) {
  ErmmlOptions options;
  options.max_iter = steps, options.training.max_pairs = kMetricPairs;
  return learn(
      "ERMML(max_iter=" + std::to_string(steps) + ")", LearnerKind::kErmml,
      [=](auto& data, auto& execution) { return fit_ermml(data, options, execution).model; });
}

Actions hinge_ladf() {
  LadfOptions options;
  options.tol = 0.02, options.max_iter = 100'000, options.training.max_pairs = kHingePairs;
  return learn("LADF(C=10)", LearnerKind::kLadf, [=](auto& data, auto& execution) {
    return fit_ladf(data, options, execution).model;
  });
}

// Appends the rows for one origin. Neighbours share the actions that they begin with.
class Table {
 public:
  Table(OriginPtr origin, const Crowd& crowd, std::vector<CandidateModel>& rows)
      : origin_(std::move(origin)), crowd_(crowd), n_(crowd.n_samples()), rows_(rows) {
    // A limit that bound the refit but not the smaller fits would set their scores apart.
    const bool binds_all = kSmallestFit * static_cast<double>(n_) > kMaxComponents;
    pca_ = reduce(std::min(origin_->width, binds_all ? kMaxComponents : n_));
  }

  void raw_cosine() { with_cohort({}, cosine("raw cosine")); }

  void usual(bool is_projected) {
    // Few samples span only some directions, but new people differ along the others too.
    const Actions space = is_projected || origin_->width > kWidestEmbedding ? pca_ : Actions();
    const Actions shared = scatters(), shrunk = shared + shrunk_plda(1);
    row(space, shrunk);
    with_cohort(space, shrunk);
    if (crowd_.data.n_same() >= kManySamePairs && crowd_.people.count() >= kManyPeople) {
      const Index steps =
          std::clamp(n_ / kSamplesPerStep, kCorrectionSteps[0], kCorrectionSteps[1]);
      row(space, shrunk + strongest(kCorrectedDirections) + correct(steps));
    }
    row(space, shared + shrunk_plda(kBoldEvidence));
    const Actions white = space + whiten(kThorough);
    row(white, cosine());
    with_cohort(white, plda(kPldaRidge));
  }

  void mildly_whitened() { row(pca_ + whiten(kMild), cosine()); }

  // A pinned kind of learner needs rows, whatever they are worth.
  void for_pins() {
    mildly_whitened();
    row(pca_, cosine());
    row(pca_, euclidean());
    const Actions metric = xqda();
    row(pca_, metric);
    row(pca_, metric + into_metric() + cosine());
    for (const Index steps : {6, 30}) row(pca_, ermml(steps));  // Stopping early regularises.
    row(pca_ + unit_length(), hinge_ladf());
  }

  void distilled() {
    const Actions start = pca_ + regress(), angle = cosine();
    const Actions of_network = start + student(kNetworkTrust, kNetworkFloor);
    const Actions of_attributes = start + student(kAttributeTrust, 0);
    for (const Actions& space : {of_network, of_attributes}) {
      row(space, angle);
      with_cohort(space, angle);
    }
    row(of_attributes, plda(0));  // For outputs too few for a cosine.
  }

 private:
  void row(const Actions& space, const Actions& scorer) {
    rows_.push_back({origin_, space, scorer});
  }
  void with_cohort(const Actions& space, const Actions& scorer) {
    if (n_ < kCohortSamples) return;
    row(space, scorer + normalise(std::clamp(n_ / 2, kCohortSizes[0], kCohortSizes[1])));
  }

  OriginPtr origin_;
  const Crowd& crowd_;
  Index n_;
  std::vector<CandidateModel>& rows_;
  Actions pca_;
};

// The last learner that a candidate fits.
LearnerKind kind_of(const CandidateModel& candidate) {
  LearnerKind kind = LearnerKind::kCosine;
  for (const auto& action : candidate.scorer) {
    if (action->kind != LearnerKind::kAny) kind = action->kind;
  }
  return kind;
}

// A kind keeps its own rows. Other learners go in the spaces that suit their kind, or in all.
void pin_learner(std::vector<CandidateModel>& rows, const VerifierOptions& options) {
  std::vector<CandidateModel> of_kind;
  std::copy_if(rows.begin(), rows.end(), std::back_inserter(of_kind),
               [&](const CandidateModel& row) { return kind_of(row) == options.learner; });
  if (!of_kind.empty()) rows = of_kind;
  std::vector<Actions> scorers;
  for (const OwnLearner& one : options.own_learners) scorers.push_back(own(one, options.learner));
  if (scorers.empty() && options.learner == LearnerKind::kKissme) scorers = {kissme()};
  if (scorers.empty()) return;
  for (const CandidateModel& row : std::exchange(rows, {})) {
    for (const Actions& scorer : scorers) rows.push_back({row.origin, row.space, scorer});
  }
}

}  // namespace

std::vector<CandidateModel> candidates_for(const Crowd& crowd, const VerifierOptions& options,
                                           const Execution& execution) {
  const Index width = crowd.data.samples().cols();
  const OriginPtr whole = as_they_are({"", {0, width}}, width);
  const bool is_pinned = pins_learner(options);
  const bool is_free = options.choose_whitener && !options.whitener;
  std::vector<CandidateModel> rows;
  for (ColumnGroup descriptor : descriptors_or_all(options.descriptors, width)) {
    const bool narrows = is_free && descriptor.columns.count > kSharedComponents;
    Table table(narrows ? projected(descriptor, crowd, kSharedComponents, {}, execution)
                : options.descriptors.empty() ? whole
                                              : as_they_are(descriptor, width),
                crowd, rows);
    if (is_free && !is_pinned && options.descriptors.empty() && width <= kWidestEmbedding) {
      table.raw_cosine();
    }
    table.usual(narrows);
    if (is_pinned) table.for_pins();
    if (options.privileged.rows()) table.distilled();
    if (const RowVec units = is_free ? uneven_units(descriptor, crowd) : RowVec(); units.size()) {
      descriptor.name += descriptor.name.empty() ? "standardised" : " standardised";
      Table(projected(descriptor, crowd, kSharedComponents, units, execution), crowd, rows)
          .mildly_whitened();
    }
  }
  if (is_pinned) pin_learner(rows, options);

  // The anchor keeps the digits of cosines that all lie near 1.
  std::vector<CandidateModel> candidates{{whole, {}, cosine("raw cosine"), Anchors{1, 1}}};
  const Actions space = options.whitener ? whiten(*options.whitener) : Actions();
  std::set<std::string> names;
  for (CandidateModel& row : rows) {
    if (!is_free) row.space = space;
    if (names.insert(row.name()).second) candidates.push_back(std::move(row));
  }
  return candidates;
}

}  // namespace pvcore
