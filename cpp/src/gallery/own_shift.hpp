// The pooling's shift with the enrolled people as each other's strangers.
#pragma once

#include <memory>

#include "gallery/pooling_shift.hpp"

namespace pvcore {

constexpr Index kMinStrangePeople = 3;  // Two people make a single pair, which shows no tail.
constexpr Index kMaxStrangePeople = 256;

/// It is measured when first needed, on the people with the highest lots. Readers may share it.
class OwnShift {
 public:
  struct Measured {
    double lowest_lot;  ///< Of those who took part, or 0 if there was room for more.
    Strangers strangers;
    PoolingShift shift;  ///< Without a ladder if the people are too few.
  };
  std::shared_ptr<const Measured> of(const Roster& roster, bool cautiously) const;

  /// After each change, under the exclusive lock. In a large gallery most touch nobody who counts.
  void follow(const Roster& roster) noexcept {
    if (last_ && roster.highest_changed_lot() >= last_->lowest_lot) forget();
  }
  void forget() noexcept { last_.reset(); }

 private:
  mutable std::shared_ptr<const Measured> last_;  // under brief_lock
};

/// By how much the person's own samples score higher against them all than against one of them.
double gain_of_own_samples(const Roster& roster, const Roster::Person& person);

}  // namespace pvcore
