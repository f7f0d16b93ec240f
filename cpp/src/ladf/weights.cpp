#include "ladf/weights.hpp"

#include "linalg/products.hpp"

namespace pvcore {

Weights Weights::distance(Index n_features, double weight) {
  const Mat scaled = 2 * weight * Mat::Identity(n_features, n_features);
  return {-scaled, scaled, RowVec::Zero(n_features)};
}

Weights Weights::combination(const Mat& samples, Neighbours& near, const Execution& execution,
                             Precision precision) {
  Mat cross = symmetrised(multiply(Layout::kAtB, samples, near.sums, execution, precision));
  Mat& halves = near.sums;
  halves.noalias() = (near.degree / 2).asDiagonal() * samples;
  return {multiply_symmetric(Layout::kAtB, samples, halves, execution, precision), std::move(cross),
          near.degree.transpose() * samples};
}

double Weights::dot(const Weights& other) const {
  return a.cwiseProduct(other.a).sum() + b.cwiseProduct(other.b).sum() + c.dot(other.c);
}

Weights Weights::plus(const Weights& other, double scale) const {
  return {a + scale * other.a, b + scale * other.b, c + scale * other.c};
}

void Weights::fill(PairForm& form, const Execution& execution, Precision precision) const {
  const Mat& samples = form.right;
  form.left.resizeLike(samples);
  map_rows(samples, a, form.left, execution, precision);
  form.self = row_dots(form.left, samples, execution) / 2 + samples * c.transpose();
  map_rows(samples, b, form.left, execution, precision);
}

Model Weights::model_about(const RowVec& mean, double bias) const {
  Term term{{Centre{to_vector(mean)}}, Quadratic{to_matrix(a), to_matrix(b), to_vector(c)}};
  return {mean.size(), {std::move(term)}, bias};
}

Model Weights::model(const RowVec& mean, double bias) const {
  const RowVec shift = mean * (a + b);
  return Weights{a, b, c + shift}.model_about(mean, bias + (shift + 2 * c).dot(mean));
}

}  // namespace pvcore
