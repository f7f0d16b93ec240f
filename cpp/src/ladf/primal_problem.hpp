// LADF's objective in its own weights, in the form that L-BFGS takes.
#pragma once

#include "ladf/problem.hpp"
#include "ladf/weights.hpp"
#include "solvers/lbfgs.hpp"
#include "solvers/pair_loss.hpp"

namespace pvcore {

/// The samples are centred and turned to their principal axes, where the Hessian is nearly
/// diagonal; neither changes the problem. The variable holds A - A0 and B - B0 (with a rank, their
/// factors M' and N'), then c and the bias about the mean.
class PrimalProblem final : public SmoothProblem {
 public:
  explicit PrimalProblem(const LadfProblem& problem);

  double evaluate(const Vec& x, Vec& gradient) const override;
  Vec curvature(const Vec& x, double value) const override;

  /// The variance of f's derivative by each entry of x, roughly.
  Vec sensitivity(const Vec& x) const { return diagonal(x, 1, 0); }
  /// The sizes of the variable's four parts.
  std::vector<Index> part_sizes() const { return {rows_ * d_, rows_ * d_, d_, 1}; }

  /// Makes the data term run over other pairs, which must outlive its use, with these samples.
  void use(const PairSet& pairs, Mat samples);

  Vec start() const;
  /// The variable that scores as `form` does, whose map must be affine. Not with a rank.
  Vec variable_for(const QuadraticPrior& form) const;
  Model model(const Vec& x) const;

  PairLoss loss;
  Precision precision;

 private:
  enum Part { kA, kB };
  Eigen::Map<Mat> part(Vec& x, Part which) const { return {&x[which * rows_ * d_], rows_, d_}; }
  Eigen::Map<const Mat> part(const Vec& x, Part which) const {
    return {x.data() + which * rows_ * d_, rows_, d_};
  }
  /// data * sensitivity + penalty * (the penalty's own curvature)
  Vec diagonal(const Vec& x, double data, double penalty) const;
  Weights learned(const Vec& x) const;
  /// The data term, with its gradient by the weights and by the bias.
  double data_term(const Weights& weights, double bias, Weights& gradient, double& by_bias) const;

  const LadfProblem& problem_;
  const PairSet* pairs_;
  bool factored_;
  Index d_, rows_;
  Mat axes_;
  RowVec variances_, mean_;
  Weights prior_;  // along the axes, about the mean
  // Kept between evaluations for their memory. The samples are form_.right.
  mutable PairForm form_;
  mutable Neighbours near_;
};

}  // namespace pvcore
