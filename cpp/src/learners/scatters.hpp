// The second moments from which the closed-form learners start.
#pragma once

#include "linalg/spectral.hpp"
#include "pvcore/dataset.hpp"

namespace pvcore {

struct Scatters {
  /// With `unit_length`, of the samples after each is divided by its length.
  Scatters(const Dataset& data, const Execution& execution, bool unit_length = false);
  Scatters(RowVec centre, Mat of_same, Mat of_different, double people)
      : mean(std::move(centre)),
        same(std::move(of_same)),
        different(std::move(of_different)),
        n_people(people) {}

  /// The mean squared difference of a feature over different pairs.
  double spread() const;
  /// S- less S+, clipped to semidefinite: twice the covariance between people.
  Mat between(const Execution& execution) const;
  /// W such that W (scatter + ridge * I) W' = I. Eigenvalues far below the spread are raised first.
  Mat whitening(const Mat& scatter, double ridge, const Execution& execution) const;
  /// The W that whitens S+ + ridge * I and makes W other W' diagonal, with that diagonal: only
  /// the rows whose entry exceeds `bound`, or else the first.
  Spectrum relative_to_same(const Mat& other, double ridge, double bound,
                            const Execution& execution) const;

  RowVec mean;
  Mat same, different;  ///< S+ and S-
  double n_people;      ///< With two samples or more. Listed pairs count none.
};

}  // namespace pvcore
