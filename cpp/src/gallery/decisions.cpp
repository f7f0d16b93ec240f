// Pooled scores against named people, and the thresholds for them.
#include <cmath>

#include "base/checks.hpp"
#include "base/top_k.hpp"
#include "gallery/live_state.hpp"
#include "pvcore/scoring.hpp"

namespace pvcore {
namespace {

using Entries = std::vector<Entry>;

constexpr Index kProbeRows = 32;  // probes that share each read of a person's samples

double pooled_score(const Encoder& encoder, const PairForm& probes, Index i,
                    const Entries& person) {
  double best = -kInfinity;
  for (const Entry& entry : person)
    best = std::max(best, encoder.score(query_at(probes, i), entry));
  return best;
}

void check_probes(const Source& probes, const std::vector<std::string>& labels, Index width) {
  probes.require_width(width);
  require(length(labels) == probes.samples.rows(), "Q has ", probes.samples.rows(),
          " samples, but there are ", labels.size(), " labels");
}

std::vector<double> joined(const std::vector<std::vector<double>>& parts) {
  std::vector<double> all;
  for (const auto& part : parts) all.insert(all.end(), part.begin(), part.end());
  return all;
}

// Each probe against its own person, and against all others or an evenly spaced share of them.
Roc pooled_roc(const GalleryState& state, const Source& probes,
               const std::vector<std::string>& labels, const Execution& execution) {
  const Roster& roster = state.roster;
  std::vector<std::pair<Index, Entries>> people;  // by first id, so that the share is repeatable
  for (const Roster::Person& person : roster.people()) {
    people.emplace_back(person.second.front(), roster.entries(person));
  }
  std::sort(people.begin(), people.end(),
            [](const auto& a, const auto& b) { return a.first < b.first; });
  std::vector<Index> own;  // the first id of each probe's person; -1 for a stranger
  for (const std::string& label : labels) {
    const auto found = roster.people().find(label);
    own.push_back(found == roster.people().end() ? -1 : found->second.front());
  }
  require(std::any_of(own.begin(), own.end(), [](Index id) { return id >= 0; }),
          "no probe has the label of an enrolled person, so no claim is true");
  require(length(people) > 1 || std::count(own.begin(), own.end(), -1) > 0,
          "all probes show the only enrolled person, so no claim is false: add strangers");

  const Index stride = std::min(length(people), ceil_div(length(own) * length(people), kMaxScores));
  std::vector<std::vector<double>> genuine(thread_count(execution)), impostor(genuine.size());
  const auto score = [&](Range rows, const PairForm& block, int worker) {
    std::vector<double> wrong;
    const double phase = uniform_hash(rows.first, 0) * static_cast<double>(stride);
    for (auto p = static_cast<Index>(phase); p < length(people); p += stride) {
      if (worker == 0 && wrong.size() % 1024 < kProbeRows) poll(execution);
      for (Index i = 0; i < rows.count; ++i) {
        if (own[rows.first + i] == people[p].first) continue;
        wrong.push_back(pooled_score(state.encoder, block, i, people[p].second));
      }
    }
    impostor[worker].insert(impostor[worker].end(), wrong.begin(), wrong.end());
    for (Index i = 0; i < rows.count; ++i) {
      if (own[rows.first + i] < 0) continue;
      const Entries person = roster.entries(roster.owner(own[rows.first + i]));
      genuine[worker].push_back(pooled_score(state.encoder, block, i, person));
    }
  };
  const Blocks blocks(length(own), kProbeRows);
  for_each_block(state.encoder, probes, blocks, rows_from(0), kQueries, execution, score);
  return {joined(genuine), joined(impostor)};
}

}  // namespace

std::vector<double> Gallery::claim_scores(Samples queries, const std::vector<std::string>& claims,
                                          const Execution& execution) const {
  const Source source{queries, "Q"};
  check_probes(source, claims, model().n_features());
  const auto lock = state_->read();
  const Roster& roster = state_->roster;
  std::vector<const Roster::Person*> claimed;
  for (const std::string& claim : claims) claimed.push_back(&roster.person(claim));

  std::vector<double> scores(claims.size());
  const Encoder& encoder = state_->encoder;
  const auto score = [&](Range rows, const PairForm& block, int) {
    for (Index i = 0; i < rows.count; ++i) {
      const Entries person = roster.entries(*claimed[rows.first + i]);
      scores[rows.first + i] = pooled_score(encoder, block, i, person);
    }
  };
  const Blocks blocks(queries.rows(), encoder.cost().block_rows(queries.rows()));
  for_each_block(encoder, source, blocks, rows_from(0), kQueries, execution, score);
  return scores;
}

Decision Gallery::calibrate(Samples probes, const std::vector<std::string>& labels,
                            std::optional<double> far, const Execution& execution,
                            std::optional<double>) {
  const Source source{probes, "Q"};
  check_probes(source, labels, model().n_features());
  auto reading = state_->read();
  const Roc roc = pooled_roc(*state_, source, labels, execution);
  reading.unlock();
  const double p_target = model().calibration ? model().calibration->p_target : 0.5;
  const Decision decision = pvcore::calibrate(roc, far, p_target);
  Decision kept = decision;  // A copy can fail halfway; a move cannot.
  const auto writing = state_->write();
  state_->decision = std::move(kept);
  return decision;
}

double Gallery::threshold() const {
  const auto lock = state_->read();
  return state_->decision ? state_->decision->threshold : model().threshold;
}

OpenSetThreshold Gallery::open_set_threshold(std::optional<double> fpir) const {
  if (fpir) require_probability(*fpir, "fpir");
  const auto lock = state_->read();
  const std::optional<Decision>& own = state_->decision;
  const Calibration* calibration =
      own ? &own->calibration : (model().calibration ? &*model().calibration : nullptr);
  require(calibration || !fpir, "fpir needs a calibration: calibrate the gallery, or the model ",
          "before the gallery is made");
  if (!fpir && calibration) fpir = calibration->far;
  if (!fpir) return {own ? own->threshold : model().threshold};

  // A stranger is accepted if any one of n comparisons is: 1 - fpir = (1 - far)^n. The gallery's
  // own calibration is of people, and the model's of single samples.
  const Roster& roster = state_->roster;
  const Index n = own ? length(roster.people()) : roster.pooled().size();
  const double far = -std::expm1(std::log1p(-*fpir) / static_cast<double>(std::max<Index>(n, 1)));
  return {calibration->threshold_for(far), far, calibration->n_impostors};
}

}  // namespace pvcore
