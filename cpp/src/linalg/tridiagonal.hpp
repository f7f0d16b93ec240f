// Some of the eigenpairs of a symmetric tridiagonal matrix, in O(n) each. Values come from
// bisection on Sturm sequences (Barth, Martin and Wilkinson, 1967), and vectors from twisted
// factorisations (Parlett and Dhillon, 1997). Both run on many eigenvalues at once in SIMD lanes.
#pragma once

#include <optional>

#include "base/parallel.hpp"
#include "linalg/spectral.hpp"

namespace pvcore {

class Tridiagonal {
 public:
  Tridiagonal(const Vec& diagonal, const Vec& off_diagonal);

  Index count_above(double bound) const;
  /// The eigenvalue of this rank, from 0 for the largest.
  double value(Index rank) const;
  /// The eigenpairs of these ranks, with vectors orthogonal to about `tolerance`. Nothing if the
  /// values are too close together for this method.
  std::optional<Spectrum> eigenpairs(Range ranks, double tolerance,
                                     const Execution& execution) const;

 private:
  void bisect(Index first_rank, double* values) const;
  bool find_vectors(const double* values, MatRef vectors) const;

  Index n_;
  double norm_;  // bounds every eigenvalue; the entries below are divided by it
  Vec diagonal_, off_diagonal_;
  Vec squares_;  // of the off-diagonal entry before each row
};

}  // namespace pvcore
