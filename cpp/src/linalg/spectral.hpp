// Eigendecompositions of symmetric matrices.
#pragma once

#include "linalg/dense.hpp"
#include "pvcore/execution.hpp"

namespace pvcore {

struct Spectrum {
  Vec values;   ///< Descending.
  Mat vectors;  ///< One in each row.
};

/// Makes each row's largest entry positive. An eigenvector's sign depends on the BLAS, and a
/// cohort's draw on those signs, so the two functions below do this too.
void fix_signs(Mat& vectors);

/// The eigenpairs of the `count` largest values, or all.
Spectrum eigenpairs(const MatView& symmetric, const Execution& execution,
                    Index count = std::numeric_limits<Index>::max());

/// The eigenpairs whose values exceed `bound`, or else the largest one.
Spectrum eigenpairs_above(double bound, const MatView& symmetric, const Execution& execution);

/// The nearest positive semidefinite matrix: negative eigenvalues become zero.
void clip_to_semidefinite(MatRef symmetric, const Execution& execution,
                          Precision precision = Precision::kDouble);

/// L such that L'L is that matrix, with a row for each eigenvalue above rounding, largest first.
Mat semidefinite_factor(const MatView& symmetric, const Execution& execution,
                        Precision precision = Precision::kDouble);

}  // namespace pvcore
