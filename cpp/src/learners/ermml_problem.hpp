// ERMML's objective, in the form that APG takes.
#pragma once

#include "pvcore/ermml.hpp"
#include "solvers/apg.hpp"
#include "solvers/pair_loss.hpp"

namespace pvcore {

/// Its variable holds M, then P if there are privileged features.
class ErmmlProblem final : public ProximalProblem {
 public:
  /// With a `basis` T, which must keep sigma, the variable holds N in place of M = T'NT, and N has
  /// no penalty.
  ErmmlProblem(const Dataset& data, const ErmmlOptions& options, const Execution& execution,
               Mat basis = {});

  double smooth(const Vec& x, Vec* gradient, Precision precision) const override;
  double smooth_ahead(const Vec& x, double weight, Vec& gradient,
                      Precision precision) const override;
  double penalty(const Vec& x) const override;
  void project(Vec& x, double lipschitz, Precision precision) const override;

  /// Makes the loss run over other pairs of the same tables, which must outlive its use, with this
  /// weight on each pair of a class.
  void use(const PairSet& pairs, double same_weight, double different_weight);

  /// M is the identity or, scaled to the typical distance, L'L for the `factor` L of a prior.
  /// Under a basis, that holds of N.
  Vec start(const std::optional<Mat>& factor = {}) const;
  /// The sizes of the variable's parts.
  std::vector<Index> part_sizes() const;
  /// project(), on one part.
  void project_part(Vec& x, Index part, double lipschitz, Precision precision) const;
  Mat metric(const Vec& x) const;
  /// L such that L'L is M.
  Mat factor(const Vec& x, Precision precision) const;
  /// The score -D_M, without the cost of factoring M.
  Model form_model(const Vec& x) const;
  Mat privileged_matrix(const Vec& x) const;
  const RowVec& mean() const { return mean_; }
  double sigma() const { return sigma_; }
  /// The mean distance that M is scaled to at the start: the threshold or, without one, sigma.
  double typical_distance() const { return constant_ > 0 ? constant_ : sigma_; }
  Index width() const { return form_.right.cols(); }

 private:
  // f gains sign * (x - y)' matrix (x - y), over some columns of the samples.
  struct Part {
    Index column, side, offset;
    double sign, alpha, init;

    auto columns(Mat& table) const { return table.middleCols(column, side); }
    Eigen::Map<const Mat> matrix(const Vec& x) const { return {x.data() + offset, side, side}; }
    Eigen::Map<Mat> matrix(Vec& x) const { return {x.data() + offset, side, side}; }
  };

  void add_privileged(const Privileged& privileged, bool rescale);
  // The centred samples of some pairs, in the basis.
  Mat features(const PairSet& pairs) const;
  void switch_to_differences();
  // Fills form_.left.
  void map_samples(const Vec& x, Precision precision) const;
  double with_penalties(double loss, const Vec& x, Vec* gradient) const;
  // As smooth(), without the penalties. The first takes x from form_.left.
  double loss_over_samples(Vec* gradient, Precision precision) const;
  double loss_over_differences(const Vec& x, Vec* gradient, Precision precision) const;
  double penalties(const Vec& x) const;

  Samples samples_, privileged_;
  const PairSet* pairs_;
  const Execution& execution_;
  PairLoss loss_;
  // Algorithm 1 steps along the penalties' gradient. Applying them in the projection instead keeps
  // a large one from shortening every step.
  bool penalties_in_projection_;
  RowVec mean_, privileged_mean_;
  Mat basis_;
  // With no more pairs than samples, working on each pair's x - y takes fewer products.
  bool on_differences_ = false;
  // Kept between evaluations for their memory. The samples, or the differences, are form_.right.
  mutable PairForm form_;
  mutable Neighbours near_;
  mutable Mat earlier_left_;  // form_.left at the step before, for smooth_ahead
  mutable Precision mapped_in_ = Precision::kDouble, earlier_in_ = Precision::kDouble;
  double sigma_, constant_, privileged_scale_ = 1;
  std::vector<Part> parts_;
};

}  // namespace pvcore
