// Ridge regression of the features X on the privileged features Z, and the students from it.
//
// The part of X that Z explains has the covariance S, and is the signal. The rest has the
// covariance R. With Sw the covariance of X within a person, the nuisance is
//
//   N = trust * R + (1 - trust) * Sw + ridge * their mean eigenvalue * I.
//
// A student maps X by a square root of M = (1 + floor) inv(N) - inv(N + S).
#pragma once

#include "choice/candidate.hpp"

namespace pvcore {

class Regression {
 public:
  /// Both tables have a row for each position of the data's pairs.
  Regression(const Dataset& data, Samples privileged, const Execution& execution);

  /// To the student's outputs, which have unit length unless they are few.
  FeatureMap student(double ridge, double trust, double floor, const Execution& execution) const;

 private:
  RowVec mean_;
  Mat basis_;  // in rows, if X is narrowed
  double unit_;
  Mat within_, residual_, signal_root_;  // S is the last times its transpose
};

}  // namespace pvcore
