// Models from a caller's own matrices, and from other models.
#pragma once

#include "pvcore/model.hpp"

namespace pvcore {

/// Scores -(x - y)' M (x - y). M must be symmetric and positive semidefinite.
Model mahalanobis_model(const Matrix& m, const Execution& execution = {});

/// Scores x'Ax/2 + y'Ay/2 + x'By + c'(x + y) + intercept. A and B must be symmetric.
Model quadratic_model(const Matrix& a, const Matrix& b, std::vector<double> c, double intercept);

/// `fuse`, for models that each read some adjacent columns of a wider sample.
Model fuse_side_by_side(const std::vector<Model>& models, const std::vector<Columns>& columns,
                        const std::vector<double>& weights, double bias = 0,
                        const Execution& execution = {});

}  // namespace pvcore
