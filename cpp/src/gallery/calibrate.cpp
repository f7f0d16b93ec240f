// A gallery's own calibration, from the pooled scores of probes.
#include "base/checks.hpp"
#include "base/top_k.hpp"
#include "gallery/live_state.hpp"
#include "gallery/pooled_score.hpp"
#include "metrics/rate_curve.hpp"
#include "model/batches.hpp"
#include "pvcore/input_checks.hpp"
#include "pvcore/scoring.hpp"

namespace pvcore {
namespace {

constexpr Index kProbeRows = 32;  // probes that share each read of a person's samples
constexpr Index kStranger = -1;

/// The probes that are not all zeros, and whom they show.
struct Probes {
  std::vector<Index> rows;
  std::vector<Index> person;    ///< Numbered from 0.
  std::vector<Index> enrolled;  ///< By that number: their place among the enrolled, or kStranger.
};

struct Enrolled {
  const Roster::Person* person;
  std::vector<Entry> entries;
};

/// In the order of their first ids, so that a share of them is repeatable.
std::vector<Enrolled> enrolled_people(const Roster& roster) {
  std::vector<Enrolled> people;
  for (const Roster::Person& person : roster.people()) {
    std::vector<Entry> entries = roster.entries(person);
    if (!entries.empty()) people.push_back({&person, std::move(entries)});
  }
  std::sort(people.begin(), people.end(), [](const Enrolled& a, const Enrolled& b) {
    return a.person->second.front() < b.person->second.front();
  });
  return people;
}

Probes probes_of(Samples samples, const std::vector<std::string>& labels,
                 const std::vector<Enrolled>& people) {
  Probes probes;
  std::unordered_map<std::string, Index> numbers;
  for (Index row = 0; row < samples.rows(); ++row) {
    if (is_zero_row(samples, row)) continue;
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
  for_each_block(
      encoder, source, blocks, [&](Index i) { return probes.rows[i]; }, kQueries, execution, score);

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

}  // namespace

Decision Gallery::calibrate(Samples samples, const std::vector<std::string>& labels,
                            std::optional<double> far, const Execution& execution,
                            std::optional<double> confidence) {
  Target target{far, {}, confidence};
  check_target(target);
  const Source source{samples, "Q"};
  source.require_width(model().n_features());
  require(labels.empty() || length(labels) == samples.rows(), "Q has ", samples.rows(),
          " samples, but there are ", labels.size(), " labels");

  auto reading = state_->read();
  if (state_->decision) target = inheriting(target, state_->decision->calibration);
  target = inheriting(target, model().calibration);
  const std::vector<Enrolled> people = enrolled_people(state_->roster);
  require(!people.empty(), "nobody is enrolled, so there is no claim to calibrate on");
  const Probes probes = probes_of(samples, labels, people);
  require(!probes.rows.empty(), "Q has no samples, or only zeros");
  const auto is_known = [](Index place) { return place != kStranger; };
  require(target.false_accept_rate ||
              std::any_of(probes.enrolled.begin(), probes.enrolled.end(), is_known),
          "no probe has the label of an enrolled person, so no claim is true: give far, to "
          "calibrate on strangers alone");
  Claims claims = score_claims(state_->encoder, source, probes, people, execution);
  reading.unlock();

  const Decision decision = claims.genuine.empty()
                                ? decide(std::move(claims.impostor), claims.impostors, target)
                                : decide(Roc(std::move(claims.genuine), std::move(claims.impostor)),
                                         claims.impostors, target);
  Decision kept = decision;  // A copy can fail halfway; a move cannot.
  const auto writing = state_->write();
  state_->decision = std::move(kept);
  return decision;
}

}  // namespace pvcore
