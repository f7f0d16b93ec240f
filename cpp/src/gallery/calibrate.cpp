// A gallery's own calibration, from the pooled scores of probes.

#include "base/checks.hpp"
#include "base/top_k.hpp"
#include "gallery/live_state.hpp"
#include "gallery/members_among_strangers.hpp"
#include "gallery/pooled_score.hpp"
#include "gallery/ranking.hpp"
#include "gallery/repeats.hpp"
#include "metrics/rate_curve.hpp"
#include "model/batches.hpp"
#include "model/training_rows.hpp"
#include "pvcore/scoring.hpp"

namespace pvcore {
namespace {

constexpr Index kProbeRows = 32;  // probes that share each read of a person's samples
constexpr Index kStranger = -1;

/// The probes that count, and whom they show.
struct Probes {
  std::vector<Index> rows;
  std::vector<Index> person;    ///< Numbered from 0.
  std::vector<Index> enrolled;  ///< By that number: their place among the enrolled, or kStranger.
};

struct Enrolled {
  const Roster::Person* person;
  PairForm entries = {};
};

/// In the order of their first ids, so that a share of them is repeatable.
std::vector<Enrolled> enrolled_people(const Roster& roster, Standing least,
                                      const Execution& execution) {
  std::vector<Enrolled> people;
  for (const Roster::Person& person : roster.people()) {
    if (roster.standing(person) >= least) people.push_back({&person});
  }
  std::sort(people.begin(), people.end(), [](const Enrolled& a, const Enrolled& b) {
    return a.person->second.front() < b.person->second.front();
  });
  parallel_each(length(people), kProbeRows, execution,
                [&](Index p) { people[p].entries = roster.entries(*people[p].person); });
  return people;
}

Probes probes_of(const std::vector<std::uint8_t>& counts, const std::vector<std::string>& labels,
                 const std::vector<Enrolled>& people) {
  Probes probes;
  std::unordered_map<std::string, Index> numbers;
  for (Index row = 0; row < length(counts); ++row) {
    if (!counts[row]) continue;
    const Index next = length(probes.enrolled);
    probes.rows.push_back(row);
    probes.person.push_back(labels.empty() ? next
                                           : numbers.emplace(labels[row], next).first->second);
    if (probes.person.back() == next) probes.enrolled.push_back(kStranger);
  }
  for (Index place = 0; place < length(people); ++place) {
    const auto found = numbers.find(people[place].person->first);
    if (found != numbers.end()) probes.enrolled[found->second] = place;
  }
  return probes;
}

Index n_pairs_of_people(const Probes& probes, Index n_enrolled) {
  const Index n_strangers = std::count(probes.enrolled.begin(), probes.enrolled.end(), kStranger);
  const Index n_known = length(probes.enrolled) - n_strangers;
  // Nobody pairs with themselves, and two known people make one pair, whoever is the probe.
  return length(probes.enrolled) * n_enrolled - n_known * (n_known + 1) / 2;
}

struct Claims {
  std::vector<double> genuine, impostor;
  Impostors impostors;
};

/// Each probe against its own person, and against all others or an evenly spaced share of them.
Claims score_claims(const Encoder& encoder, const Source& source, const Probes& probes,
                    const std::vector<Enrolled>& people, const Execution& execution) {
  const Index n_probes = length(probes.rows), n_people = length(people);
  const Index stride = std::min(n_people, ceil_div(n_probes * n_people, kMaxScores));
  const Blocks blocks(n_probes, kProbeRows);
  std::vector<std::vector<double>> true_claims(n_probes), false_claims(n_probes);
  const auto score = [&](Range rows, const PairForm& block, int worker) {
    const double phase = uniform_hash(rows.first, 0) * static_cast<double>(stride);
    const auto own = [&](Index i) { return probes.enrolled[probes.person[rows.first + i]]; };
    const auto claim = [&](Index i, Index p) {
      return pooled_score(encoder, query_at(block, i), people[p].entries);
    };
    for (Index p = static_cast<Index>(phase), step = 0; p < n_people; p += stride) {
      if (worker == 0 && step++ % kProbeRows == 0) poll(execution);
      for (Index i = 0; i < rows.count; ++i) {
        if (own(i) != p) false_claims[rows.first + i].push_back(claim(i, p));
      }
    }
    for (Index i = 0; i < rows.count; ++i) {
      if (own(i) != kStranger) true_claims[rows.first + i].push_back(claim(i, own(i)));
    }
  };
  for_each_block(encoder, source, blocks, rows_in(probes.rows), kQueries, execution, score);

  Claims claims;
  Impostors& impostors = claims.impostors;
  impostors.pairs_by_person.resize(probes.enrolled.size());
  for (const auto& scores : false_claims) impostors.n_pairs += length(scores);
  require(impostors.n_pairs > 0,
          "all probes show the only enrolled person, so no claim is false: add strangers");
  impostors.n_pairs_of_people = std::min(impostors.n_pairs, n_pairs_of_people(probes, n_people));
  TopK highest(n_highest(impostors.n_pairs, impostors.n_pairs_of_people));
  claims.impostor.reserve(impostors.n_pairs);
  for (Index i = 0; i < n_probes; ++i) {
    const std::vector<double> scores = std::move(false_claims[i]);
    for (const double value : scores) highest.offer(value, probes.person[i]);
    impostors.pairs_by_person[probes.person[i]] += static_cast<double>(scores.size());
    claims.impostor.insert(claims.impostor.end(), scores.begin(), scores.end());
    claims.genuine.insert(claims.genuine.end(), true_claims[i].begin(), true_claims[i].end());
  }
  for (const auto [value, person] : highest.sorted()) {
    impostors.highest.push_back({value, {person, kFixedPerson}});
  }
  return claims;
}

double self_score(const SearchIndex& samples, Index id) {
  const PairForm sample = as_queries(samples.encoder(), samples.entries({&id, 1}));
  return samples.encoder().score(query_at(sample, 0), entry_at(sample, 0));
}

/// Those of the probes that are given as strangers, but show enrolled people.
std::optional<InputProblem> members_in(const Probes& probes, Samples samples, const Roster& roster,
                                       Standing least, double self_score,
                                       const Execution& execution) {
  const std::vector<Candidate> best = best_people_of(roster, samples, 1, least, execution);
  std::vector<Index> rows;
  std::vector<double> scores;
  for (Index i = 0; i < length(probes.rows); ++i) {
    if (probes.enrolled[probes.person[i]] != kStranger) continue;
    rows.push_back(probes.rows[i]);
    scores.push_back(best[rows.back()].score);
  }
  std::vector<Index> members = members_among(scores, roster, self_score);
  if (members.empty()) return {};
  for (Index& place : members) place = rows[place];
  return InputProblem{InputProblem::Kind::kEnrolled, members,
                      "has strangers who score as enrolled people do, such as '" +
                          best[members[0]].label + "', in " + named("row", members) +
                          ". They are set aside"};
}

Strangers as_strangers(const Encoder& encoder, const Source& source, const Probes& probes,
                       const std::vector<Enrolled>& people, const Execution& execution) {
  const Index count = std::min(length(probes.rows), kMaxStrangers);
  // In a scattered order, since a person with very many samples meets only the first.
  TopK scattered(count);
  for (Index i = 0; i < length(probes.rows); ++i) scattered.offer(uniform_hash(i, 0), i);
  const std::vector<Ranked>& chosen = scattered.sorted();
  Strangers strangers;
  std::set<Index> shown;
  for (const Ranked& probe : chosen) {
    const Index place = probes.enrolled[probes.person[probe.key]];
    strangers.owners.push_back(place == kStranger ? -1 : people[place].person->second[0]);
    shown.insert(probes.person[probe.key]);
  }
  strangers.n_people = length(shown);
  const auto row_of = [&](Index i) { return probes.rows[chosen[i].key]; };
  encode_rows(encoder, source, count, row_of, kQueries, strangers.samples, execution);
  return strangers;
}

std::optional<TrainingStatistics> statistics_of(Samples samples,
                                                const std::vector<std::string>& labels) {
  std::vector<Index> people = first_numbers(samples.rows());
  std::unordered_map<std::string, Index> numbers;
  for (Index row = 0; row < length(labels); ++row) {
    people[row] = numbers.emplace(labels[row], row).first->second;
  }
  return training_statistics(Dataset::from_identities(samples, people), true);
}

}  // namespace

Decision Gallery::calibrate(Samples samples, const std::vector<std::string>& labels,
                            std::optional<double> far, const Execution& execution,
                            std::optional<double> confidence, std::vector<InputProblem>* problems) {
  Target target{far, {}, confidence};
  check_target(target);
  check_samples(samples, model().n_features(), "Q");
  require(labels.empty() || length(labels) == samples.rows(), "Q has ", samples.rows(),
          " samples, but there are ", labels.size(), " labels");

  auto reading = state_->read();
  const Roster& roster = state_->roster;
  if (state_->decision) target = inheriting(target, state_->decision->calibration);
  target = inheriting(target, model().calibration);
  ProbeFindings findings = state_->probes.value_or(ProbeFindings{});
  findings.next_id = state_->next_id;
  findings.size = roster.samples().size();

  std::vector<InputProblem> set_aside = input_problems(state_->query_voucher(), samples);
  const bool are_new = are_of_a_new_kind(set_aside, samples.rows());
  if (are_new || !state_->query_voucher().has_statistics()) {
    findings.usual = statistics_of(samples, labels);
    if (findings.usual) set_aside = input_problems(Voucher(model(), findings.usual), samples);
  }
  if (auto repeats = repeats_among(samples, roster, execution)) set_aside.push_back(*repeats);
  // Enrolled samples that nothing vouched for are taken to be of the probes' new kind.
  const bool adopts = are_new && findings.usual && !roster.has_vouched();
  findings.enrols_their_kind |= adopts;
  const Standing least = adopts ? Standing::kUnvouched : Standing::kVouched;
  const std::vector<Enrolled> people = enrolled_people(roster, least, execution);
  require(!people.empty(), "nobody is enrolled with a sample that the model can vouch for, so ",
          "there is no claim to calibrate on");
  Probes probes = probes_of(vouched_despite(set_aside, samples.rows()), labels, people);
  require(!probes.rows.empty(), "Q ", set_aside.empty() ? "has no samples" : set_aside[0].message);
  require(!has_learned_from(model(), samples, probes.rows), kLearnedFromThese);
  const double itself = self_score(roster.samples(), roster.pooled_ids(*people[0].person)[0]);
  if (auto members = members_in(probes, samples, roster, least, itself, execution)) {
    set_aside.push_back(std::move(*members));
    probes = probes_of(vouched_despite(set_aside, samples.rows()), labels, people);
  }

  const Source source{samples, "Q"};
  Claims claims = score_claims(state_->encoder, source, probes, people, execution);
  claims.impostors.self_score = itself;
  if (claims.genuine.empty() && !target.false_accept_rate) target.false_accept_rate = kDefaultRate;
  findings.shift =
      measure_shift(roster, as_strangers(state_->encoder, source, probes, people, execution),
                    target.confidence.has_value(), least);
  std::vector<double> like_genuine = scores_within_people(roster);
  reading.unlock();

  const Decision decision =
      claims.genuine.empty()
          ? decide(std::move(claims.impostor), std::move(like_genuine), claims.impostors, target)
          : decide(Roc(std::move(claims.genuine), std::move(claims.impostor)), claims.impostors,
                   target);
  if (target.false_accept_rate) {
    decision.calibration.require_threshold_for(*target.false_accept_rate);
  }
  Decision kept = decision;  // A copy can fail halfway; a move cannot.
  const auto writing = state_->write();
  if (adopts && !roster.has_vouched()) state_->roster.vouch_for_all();
  state_->own_shift.forget();
  state_->decision = std::move(kept);
  state_->probes = std::move(findings);
  if (problems) *problems = std::move(set_aside);
  return decision;
}

}  // namespace pvcore
