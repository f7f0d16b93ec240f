#include "ladf/primal_problem.hpp"

#include "ladf/prior.hpp"
#include "linalg/products.hpp"
#include "linalg/spectral.hpp"
#include "model/mapped.hpp"

namespace pvcore {
namespace {

// Single precision's rounding error would hide a smaller decrease of the objective.
constexpr double kLeastSingleTol = 1e-5;
// Keeps a curvature positive where no penalty does.
constexpr double kLeastCurvature = 1e-100;
// Of a factor's squared size at the start, which must not be zero.
constexpr double kLeastFactorSize = 1e-12;

}  // namespace

PrimalProblem::PrimalProblem(const LadfProblem& problem)
    : loss{*problem.options.loss, problem.cost(1), problem.cost(-1)},
      precision(*problem.options.tol < kLeastSingleTol
                    ? Precision::kDouble
                    : suitable_precision(problem.pairs, problem.samples.cols(), problem.sigma)),
      problem_(problem),
      pairs_(&problem.pairs),
      factored_(problem.options.rank.has_value()),
      d_(problem.samples.cols()),
      rows_(std::min(d_, problem.options.rank.value_or(d_))) {
  const Execution& execution = problem.execution;
  const Mat centred = problem.samples.rowwise() - problem.mean;
  Spectrum pca =
      eigenpairs(multiply_symmetric(Layout::kAtB, centred, centred, execution), execution);
  axes_ = std::move(pca.vectors);
  variances_ = pca.values.transpose().cwiseMax(0) / static_cast<double>(centred.rows());
  mean_ = problem.mean * axes_.transpose();
  form_.right = multiply(Layout::kABt, centred, axes_, execution);
  prior_ = problem.prior();
  // A distance is the same in any such frame.
  if (problem.prior_model) prior_ = in_frame(prior_, problem.mean, axes_, execution);
}

void PrimalProblem::use(const PairSet& pairs, Mat samples) {
  pairs_ = &pairs;
  samples.rowwise() -= problem_.mean;
  form_.right.resizeLike(samples);
  map_rows(samples, axes_.transpose(), form_.right, problem_.execution, precision);
}

Weights PrimalProblem::learned(const Vec& x) const {
  Weights weights{part(x, kA), part(x, kB), x.segment(2 * rows_ * d_, d_).transpose()};
  if (factored_) {
    weights.a = -multiply_symmetric(Layout::kAtB, weights.a, weights.a, problem_.execution);
    weights.b = multiply_symmetric(Layout::kAtB, weights.b, weights.b, problem_.execution);
  }
  return weights;
}

double PrimalProblem::data_term(const Weights& weights, double bias, Weights& gradient,
                                double& by_bias) const {
  const Execution& execution = problem_.execution;
  weights.plus(prior_).fill(form_, execution, precision);
  form_.self.array() += bias / 2;
  const double value = pairs_->sweep(form_, loss.in(precision), &near_, precision, execution);
  gradient = Weights::combination(form_.right, near_, execution, precision);
  by_bias = near_.degree.sum() / 2;
  return value;
}

double PrimalProblem::evaluate(const Vec& x, Vec& gradient) const {
  Weights weights = learned(x), by_weights;
  gradient.resize(x.size());
  const double value = data_term(weights, x[x.size() - 1], by_weights, gradient[x.size() - 1]);

  // The penalty is on c about the origin, which is c - (A + B) mean.
  weights.c -= mean_ * (weights.a + weights.b);
  const Mat coupling = symmetrised(weights.c.transpose() * mean_);
  by_weights = by_weights.plus({weights.a - coupling, weights.b - coupling, weights.c});
  if (factored_) {
    by_weights.a = -2 * multiply(Layout::kAB, part(x, kA), by_weights.a, problem_.execution);
    by_weights.b = 2 * multiply(Layout::kAB, part(x, kB), by_weights.b, problem_.execution);
  }
  part(gradient, kA) = by_weights.a;
  part(gradient, kB) = by_weights.b;
  gradient.segment(2 * rows_ * d_, d_) = by_weights.c.transpose();
  return value + weights.squared_norm() / 2;
}

// The penalty gives 1. The data give the weighted sum of the loss's second derivatives, which is of
// the order of the objective, times the variance of the entry of psi.
Vec PrimalProblem::curvature(const Vec& x, double value) const {
  Vec guess = diagonal(x, value / (2 * loss.width), 1);
  guess[x.size() - 1] += kLeastCurvature;
  return guess;
}

Vec PrimalProblem::diagonal(const Vec& x, double data, double penalty) const {
  Vec entries(x.size());
  for (const Part which : {kA, kB}) {
    Vec penalty_share = Vec::Ones(rows_), data_share = variances_.head(rows_).transpose();
    if (factored_) {
      const RowVec squares =
          part(x, kA).colwise().squaredNorm() + part(x, kB).colwise().squaredNorm();
      penalty_share.setConstant(
          std::max(squares.sum() / static_cast<double>(rows_), kLeastCurvature));
      data_share.setConstant(squares.dot(variances_) / static_cast<double>(rows_));
    }
    for (Index i = 0; i < rows_; ++i) {
      part(entries, which).row(i) =
          data / 2 * data_share[i] * variances_.array() + penalty * penalty_share[i];
    }
  }
  entries.segment(2 * rows_ * d_, d_) = penalty + 2 * data * variances_.transpose().array();
  entries[x.size() - 1] = data;
  return entries;
}

Vec PrimalProblem::start() const {
  Vec x = Vec::Zero(2 * rows_ * d_ + d_ + 1);
  const double odds =
      std::log(loss.same_weight * static_cast<double>(problem_.pairs.n_same())) -
      std::log(loss.different_weight * static_cast<double>(problem_.pairs.n_different()));
  double& bias = x[x.size() - 1];
  bias = problem_.prior_weight * problem_.sigma / 2 +
         (loss.kind == Loss::kLog ? odds : std::tanh(odds));
  if (problem_.prior_model) bias = problem_.prior_model->bias;
  if (!factored_) return x;

  // Zero factors are a saddle point. Start from the metric along which the loss falls fastest, made
  // no larger than moves f by about 1.
  Weights by_weights;
  double by_bias;
  data_term(learned(x), bias, by_weights, by_bias);
  const Spectrum steepest = eigenpairs(by_weights.a - by_weights.b, problem_.execution, rows_);
  const double spread = (steepest.vectors.cwiseAbs2() * variances_.transpose()).sum();
  const double size =
      std::min(1 / spread, std::max(std::abs(steepest.values[0]), kLeastFactorSize));
  part(x, kA) = std::sqrt(size) * steepest.vectors;
  part(x, kB) = std::sqrt(size) * steepest.vectors;
  return x;
}

Vec PrimalProblem::variable_for(const QuadraticPrior& form) const {
  const Execution& execution = problem_.execution;
  const Weights& own = form.weights;
  const RowVec origin = mapped(form.map, problem_.mean, execution);
  const Mat axes = multiply(Layout::kAB, axes_, linear_part(form.map, d_, execution), execution);
  const Weights change = in_frame(own, origin, axes, execution).plus(prior_, -1);
  Vec x(2 * d_ * d_ + d_ + 1);
  part(x, kA) = change.a;
  part(x, kB) = change.b;
  x.segment(2 * d_ * d_, d_) = change.c.transpose();
  x[x.size() - 1] = form.bias + (origin * (own.a + own.b) + 2 * own.c).dot(origin);
  return x;
}

Model PrimalProblem::model(const Vec& x) const {
  const Mat back = axes_.transpose();
  const auto turned_back = [&](const Mat& m) { return in_basis(back, m, problem_.execution); };
  const Weights weights = learned(x), prior = problem_.prior();
  return Weights{turned_back(weights.a), turned_back(weights.b), (weights.c + prior_.c) * axes_}
      .plus({prior.a, prior.b, RowVec::Zero(d_)})
      .model_about(problem_.mean, x[x.size() - 1]);
}

}  // namespace pvcore
