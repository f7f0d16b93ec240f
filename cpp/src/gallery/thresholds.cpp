#include "gallery/thresholds.hpp"

#include <cmath>

#include "base/checks.hpp"

namespace pvcore {
namespace {

// From the best of several samples, a stranger gains less than this share of what the person's own
// samples do. Real embeddings show 0.2 to 0.3.
constexpr double kStrangersGain = 0.5;
constexpr double kLowestLogRate = -40;
constexpr int kBisections = 30;

double rate_at(const Calibration& calibration, double threshold) {
  double low = kLowestLogRate, high = 0;
  for (int step = 0; step < kBisections; ++step) {
    const double middle = (low + high) / 2;
    (calibration.threshold_for(std::exp(middle)) > threshold ? low : high) = middle;
  }
  return std::exp(high);
}

}  // namespace

Thresholds::Thresholds(const GalleryState& state, const Cut& cut)
    : state_(state), calibration_(state.calibration()), rate_(cut.rate) {
  require(calibration_ || !rate_, "a rate of strangers needs a calibration, and there is none: ",
          "calibrate the gallery on samples of strangers, or the model before the gallery is ",
          "made; or give a threshold");
  const double own = state.decision ? state.decision->threshold : state.model.threshold;
  single_ = calibrated_ = rate_ ? calibration_->threshold_for(*rate_) : cut.threshold.value_or(own);
  if (!rate_ && !cut.threshold && calibration_) rate_ = calibration_->far;
  const bool is_given =
      cut.threshold || (!cut.rate && !state.decision && state.model.threshold_is_given);
  if (is_given || !std::isfinite(calibrated_)) return;

  const Census census = state.census();
  if (state.decision) {
    // A file of an earlier release does not say how many samples its people had at the calibration.
    may_lower_ = state.probes.has_value();
    if (state.probes) single_ = state.probes->shift.single_for(calibrated_);
  }
  if (census.n_pooled == 0) return;
  const bool cautiously = calibration_ && calibration_->curve && calibration_->curve->confidence;
  among_enrolled_ = census.panel->own_shift.of(census.panel->roster, cautiously);
  const bool is_as_calibrated = state.probes && state.probes->next_id == state.next_id &&
                                state.probes->size == census.n_samples;
  shift_ = is_as_calibrated ? &state.probes->shift : &among_enrolled_->shift;
}

void Thresholds::require_evidence() const {
  if (calibrated_ == kInfinity && rate_) calibration_->refuse(*rate_);
}

double Thresholds::at_least_single(double threshold) const {
  return may_lower_ ? threshold : std::max(threshold, single_);
}

double Thresholds::of(const Roster::Person& person) const {
  if (!shift_ || person.second.size() == 1) return single_;
  if (shift_->ladder.empty()) return without_strangers(person);
  const auto is_theirs = [&](const Blend& blend) { return blend.first_id == person.second[0]; };
  const auto known = std::find_if(shift_->people.begin(), shift_->people.end(), is_theirs);
  if (known != shift_->people.end()) return at_least_single(shift_->of(*known, single_));
  const std::optional<Blend> own = blend_of(state_.roster, person, among_enrolled_->strangers);
  return own ? at_least_single(shift_->of(shift_->evened(*own), single_)) : single_;
}

double Thresholds::common() const {
  if (!shift_) return single_;
  if (!shift_->ladder.empty()) {
    const Census census = state_.census();
    return shift_ == &among_enrolled_->shift
               ? at_least_single(
                     shift_->common(single_, pooled_share(census.n_pooled, census.n_people)))
               : calibrated_;
  }
  double highest = single_;
  for (const Roster::Person& person : state_.roster.people()) {
    if (state_.roster.is_vouched(person)) highest = std::max(highest, of(person));
  }
  return highest;
}

// Bounds, for a gallery of one or two people. The mean of several scores has a thinner tail than
// one score, and the best of m scores passes at most m times as often.
double Thresholds::without_strangers(const Roster::Person& person) const {
  const Roster& roster = state_.roster;
  const auto m = static_cast<double>(roster.pooled_ids(person).size());
  if (roster.pooling() == Pooling::kMean || m < 2) return single_;
  if (roster.pooling() == Pooling::kTemplate) return single_ + gain_of_own_samples(roster, person);
  if (!calibration_) return single_ + kStrangersGain * gain_of_own_samples(roster, person);
  const double bound = calibration_->threshold_for(rate_at(*calibration_, calibrated_) / m);
  if (std::isinf(bound)) return single_ + kStrangersGain * gain_of_own_samples(roster, person);
  return single_ + std::max(bound - calibrated_, 0.0);
}

}  // namespace pvcore
