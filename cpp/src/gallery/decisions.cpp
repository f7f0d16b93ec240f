// Pooled scores against named people, and the thresholds for them.
#include <cmath>

#include "base/checks.hpp"
#include "gallery/live_state.hpp"
#include "gallery/pooled_score.hpp"
#include "model/batches.hpp"
#include "pvcore/input_checks.hpp"

namespace pvcore {
namespace {

/// A threshold of the model's, moved to where it does the same for pooled scores.
double for_pooled_scores(const GalleryState& state, double threshold) {
  if (!std::isfinite(threshold)) return threshold;
  const double moved = state.pooling_shift.of(state.roster, state.next_id)(threshold);
  // The shift is right on average, so it lowers only a threshold that promises no more than that.
  const std::optional<Calibration>& calibration = state.model.calibration;
  const bool on_average = calibration && calibration->curve && !calibration->curve->confidence;
  return on_average ? moved : std::max(moved, threshold);
}

double claim_threshold(const GalleryState& state) {
  if (state.decision) return state.decision->threshold;
  const Model& model = state.model;
  const bool promises_rate = model.calibration && model.calibration->far;
  return promises_rate && state.roster.pooling() == Pooling::kTemplate
             ? for_pooled_scores(state, model.threshold)
             : model.threshold;
}

}  // namespace

std::vector<double> Gallery::claim_scores(Samples queries, const std::vector<std::string>& claims,
                                          const Execution& execution) const {
  const Source source{queries, "Q"};
  source.require_width(model().n_features());
  require(length(claims) == queries.rows(), "Q has ", queries.rows(), " samples, but there are ",
          claims.size(), " labels");
  const auto lock = state_->read();
  const Roster& roster = state_->roster;
  std::vector<const Roster::Person*> claimed;
  for (const std::string& claim : claims) claimed.push_back(&roster.person(claim));

  std::vector<double> scores(claims.size(), -kInfinity);
  const Encoder& encoder = state_->encoder;
  const auto score = [&](Range rows, const PairForm& block, int) {
    for (Index i = 0, row = rows.first; i < rows.count; ++i, ++row) {
      if (is_zero_row(queries, row)) continue;
      scores[row] = pooled_score(encoder, query_at(block, i), roster.entries(*claimed[row]));
    }
  };
  const Blocks blocks(queries.rows(), encoder.cost().block_rows(queries.rows()));
  for_each_block(encoder, source, blocks, rows_from(0), kQueries, execution, score);
  return scores;
}

double Gallery::threshold() const {
  const auto lock = state_->read();
  return claim_threshold(*state_);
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
  if (!fpir) return {claim_threshold(*state_)};

  // A stranger is accepted if any one of n comparisons is: 1 - fpir = (1 - far)^n. The gallery's
  // own calibration is of people, and the model's of single entries.
  const Roster& roster = state_->roster;
  const Index n = own ? length(roster.people()) : roster.pooled().size();
  const double far = -std::expm1(std::log1p(-*fpir) / static_cast<double>(std::max<Index>(n, 1)));
  OpenSetThreshold found{calibration->threshold_for(far), far, calibration->n_impostors};
  // A file without a curve keeps the thresholds that it was saved with, which are safe for a mean.
  if (!own && (calibration->curve || roster.pooling() == Pooling::kTemplate)) {
    found.threshold = for_pooled_scores(*state_, found.threshold);
  }
  return found;
}

}  // namespace pvcore
