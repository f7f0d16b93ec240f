#include "model/explicit_form.hpp"

#include <cmath>

#include "base/checks.hpp"
#include "linalg/products.hpp"

namespace pvcore {

// Undoes the affine steps, from the last to the first.
std::pair<Quadratic, double> explicit_form(const Model& model, const Execution& execution) {
  const auto* form =
      model.terms().size() == 1 ? std::get_if<Quadratic>(&model.terms()[0].form) : nullptr;
  require(form, "A_, B_, c_ and intercept_ exist only with kernel='linear'");
  const Term& term = model.terms()[0];
  Mat a = term.weight * view(form->a), b = term.weight * view(form->b);
  RowVec c = term.weight * view(form->c);
  double bias = model.bias();
  for (Index k = length(term.map) - 1; k >= 0; --k) {
    if (const auto* centre = std::get_if<Centre>(&term.map[k])) {
      const RowVec shift = multiply(Layout::kAB, view(centre->mean), a + b, execution);
      bias += (shift - 2 * c).dot(view(centre->mean));
      c -= shift;
    } else if (const auto* projection = std::get_if<Projection>(&term.map[k])) {
      const Mat p = view(projection->components), axes = p.transpose();
      a = in_basis(axes, a, execution), b = in_basis(axes, b, execution);
      c = multiply(Layout::kAB, c, p, execution);
    } else {
      require(k == 0 && std::holds_alternative<UnitLength>(term.map[k]),
              "A_, B_, c_ and intercept_ exist only if the prior is a quadratic form of all the "
              "features, as given or at unit length");
    }
  }
  return {{to_matrix(a), to_matrix(b), to_vector(c)}, bias};
}

Matrix mahalanobis_matrix(const Matrix& components, const Execution& execution) {
  return to_matrix(multiply_symmetric(Layout::kAtB, view(components), view(components), execution));
}

std::vector<double> distances_from(std::vector<double> scores) {
  for (double& score : scores) score = std::sqrt(std::abs(score));
  return scores;
}

}  // namespace pvcore
