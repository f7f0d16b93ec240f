// A model's score as matrices over the features themselves, as the papers write it.
#pragma once

#include "pvcore/model.hpp"

namespace pvcore {

/// A, B and c of a model of one Quadratic, and its constant. If the model first scales samples to
/// unit length, they apply to such samples. Throws if there are none.
std::pair<Quadratic, double> explicit_form(const Model& model, const Execution& execution);

/// M = L'L, where the score is -|L (x - y)|^2.
Matrix mahalanobis_matrix(const Matrix& components, const Execution& execution);
/// |L (x - y)|, from such scores.
std::vector<double> distances_from(std::vector<double> scores);

}  // namespace pvcore
