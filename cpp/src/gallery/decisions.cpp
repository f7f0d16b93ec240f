// "Who is this?" and "is it who they claim?".
#include <cmath>

#include "base/checks.hpp"
#include "gallery/pooled_score.hpp"
#include "gallery/ranking.hpp"
#include "gallery/thresholds.hpp"
#include "model/batches.hpp"
#include "model/pair_threshold.hpp"

namespace pvcore {
namespace {

constexpr std::size_t kPeoplePerPoll = 1024;

using Claimed = std::vector<const Roster::Person*>;

Claimed claimed_people(const Roster& roster, const std::vector<std::string>& claims) {
  Claimed claimed;
  for (const std::string& claim : claims) claimed.push_back(&roster.person(claim));
  return claimed;
}

std::vector<double> scores_against(const Claimed& claimed, const GalleryState& state,
                                   Samples queries, const Execution& execution) {
  const Encoder& encoder = state.encoder;
  const Source source{queries, "Q"};
  source.require_width(encoder.n_features());
  require(length(claimed) == queries.rows(), "Q has ", queries.rows(), " samples, but there are ",
          claimed.size(), " labels");
  std::vector<double> scores(claimed.size(), -kInfinity);
  const auto score = [&](Range rows, const PairForm& block, int) {
    for (Index i = 0, row = rows.first; i < rows.count; ++i, ++row) {
      if (is_zero_row(queries, row)) continue;
      scores[row] = pooled_score(encoder, query_at(block, i), state.roster.entries(*claimed[row]));
    }
  };
  for_each_block(encoder, source, encoder.blocks(queries.rows()), rows_from(0), kQueries, execution,
                 score);
  return scores;
}

std::vector<double> thresholds_of(const Claimed& claimed, const GalleryState& state, const Cut& cut,
                                  const Execution& execution) {
  check_cut(cut, "far");
  const Thresholds thresholds(state, cut);
  thresholds.require_evidence();
  std::unordered_map<const Roster::Person*, double> known;
  std::vector<double> found;
  for (const Roster::Person* person : claimed) {
    const auto [own, is_new] = known.try_emplace(person);
    if (is_new) own->second = thresholds.of(*person);
    if (is_new && known.size() % kPeoplePerPoll == 0) poll(execution);
    found.push_back(own->second);
  }
  return found;
}

OpenSetThreshold for_strangers(const GalleryState& state, const Cut& cut) {
  check_cut(cut, "fpir");
  if (cut.threshold) return {*cut.threshold};
  if (!cut.rate && !state.decision && state.model.threshold_is_given) {
    return {state.model.threshold};
  }
  const Calibration* calibration = state.calibration();
  const double fpir =
      cut.rate.value_or(calibration ? calibration->far.value_or(kDefaultRate) : kDefaultRate);
  // A stranger is named if any one of n people accepts them: 1 - fpir = (1 - far)^n.
  const auto n = static_cast<double>(std::max<Index>(state.census().n_people, 1));
  const double far = -std::expm1(std::log1p(-fpir) / n);
  const Thresholds thresholds(state, {far});
  const double threshold = thresholds.common();
  if (threshold == kInfinity) calibration->refuse(far);
  return {threshold, far, calibration->n_impostors};
}

}  // namespace

std::vector<double> Gallery::claim_scores(Samples queries, const std::vector<std::string>& claims,
                                          const Execution& execution) const {
  const auto lock = state_->read();
  return scores_against(claimed_people(state_->roster, claims), *state_, queries, execution);
}

std::vector<double> Gallery::claim_thresholds(const std::vector<std::string>& claims,
                                              const Cut& cut, const Execution& execution) const {
  const auto lock = state_->read();
  return thresholds_of(claimed_people(state_->roster, claims), *state_, cut, execution);
}

Verdicts Gallery::verify(Samples queries, const std::vector<std::string>& claims, const Cut& cut,
                         const Execution& execution) const {
  const auto lock = state_->read();
  const Claimed claimed = claimed_people(state_->roster, claims);
  Verdicts verdicts;
  verdicts.thresholds = thresholds_of(claimed, *state_, cut, execution);
  verdicts.scores = scores_against(claimed, *state_, queries, execution);
  verdicts.problems = input_problems(state_->query_voucher(), queries);
  verdicts.accepted = verdicts.vouched = vouched_despite(verdicts.problems, queries.rows());

  std::vector<Index> of_unvouched;
  for (Index row = 0; row < queries.rows(); ++row) {
    if (!state_->roster.is_vouched(*claimed[row])) {
      of_unvouched.push_back(row);
      verdicts.vouched[row] = false;
    }
    verdicts.accepted[row] =
        verdicts.vouched[row] && verdicts.scores[row] > verdicts.thresholds[row];
  }
  if (!of_unvouched.empty()) {
    verdicts.problems.push_back(
        {InputProblem::Kind::kPosition, of_unvouched,
         "claims to be somebody with no sample that the model can vouch for, in " +
             named("row", of_unvouched) + ". Such a person matches nobody: enrol them again"});
  }
  return verdicts;
}

Identities Gallery::identify(Samples queries, const Cut& cut, const Execution& execution) const {
  check_samples(queries, model().n_features(), "Q");
  const auto lock = state_->read();
  const Roster& roster = state_->roster;
  const Index n = queries.rows();
  Identities found{std::vector<std::optional<std::string>>(n), std::vector<double>(n, -kInfinity)};
  found.threshold = for_strangers(*state_, cut).threshold;
  found.problems = input_problems(state_->query_voucher(), queries);
  const std::vector<std::uint8_t> vouched = vouched_despite(found.problems, n);
  std::vector<Candidate> best = best_people_of(roster, queries, 1, Standing::kVouched, execution);
  for (Index row = 0; row < length(best); ++row) {
    Candidate& person = best[row];
    found.scores[row] = person.score;
    if (vouched[row] && person.score > found.threshold) found.labels[row] = std::move(person.label);
  }
  return found;
}

double Gallery::threshold() const {
  const auto lock = state_->read();
  return Thresholds(*state_, {}).common();
}

OpenSetThreshold Gallery::open_set_threshold(std::optional<double> fpir) const {
  const auto lock = state_->read();
  return for_strangers(*state_, {fpir});
}

}  // namespace pvcore
