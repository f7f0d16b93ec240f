// From a rate, or from the calibrated threshold, to what the pooled scores of a gallery must
// exceed.
#pragma once

#include "gallery/live_state.hpp"

namespace pvcore {

/// The gallery must stay locked while this is in use.
class Thresholds {
 public:
  /// Those at which each person passes `cut.rate` of the false claims. By default they pass as many
  /// as the calibrated threshold does. They are infinite where the evidence is too little.
  Thresholds(const GalleryState& state, const Cut& cut);

  double of(const Roster::Person& person) const;
  /// The one that holds the rate over all the people together.
  double common() const;
  /// Throws, and says how to calibrate, if the evidence is too little.
  void require_evidence() const;

 private:
  double without_strangers(const Roster::Person& person) const;
  double at_least_single(double threshold) const;

  const GalleryState& state_;
  const Calibration* calibration_;
  std::optional<double> rate_;
  double calibrated_;  // the threshold on the calibration's own scale
  double single_;      // and for one sample against one
  bool may_lower_ = true;
  const PoolingShift* shift_ = nullptr;
  std::shared_ptr<const OwnShift::Measured> among_enrolled_;
};

}  // namespace pvcore
