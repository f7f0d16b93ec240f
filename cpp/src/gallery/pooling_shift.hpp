// A model is calibrated on single samples, but strangers score differently against a mean or a
// template: a template lacks the samples' noise, and let in up to seven times as many. The enrolled
// people are strangers to each other, so they show how far the threshold has to move.
#pragma once

#include <memory>

#include "gallery/roster.hpp"

namespace pvcore {

/// Thresholds that accept equally many strangers, against single samples and against people.
struct PoolingShift {
  double single = 0, pooled = 0;
  double slope = 1;  ///< Of the pooled threshold against the single one.

  /// Away from that point the stricter of this slope and 1 applies: look-alikes, who make up the
  /// far tail, do not average out as noise does.
  double operator()(double threshold) const {
    const double beyond = threshold - single;
    return pooled + std::max(beyond, slope * beyond);
  }
};

/// Measures the shift when it is first needed after a change. Readers may share it.
class PoolingShiftCache {
 public:
  /// `next_id` tells this state of the roster from an earlier one of the same size.
  PoolingShift of(const Roster& roster, Index next_id) const;

 private:
  struct Measured;
  mutable std::shared_ptr<const Measured> last_;  // under brief_lock
};

}  // namespace pvcore
