// The weights of linear LADF, written out.
#pragma once

#include "pairs/pair_set.hpp"
#include "pvcore/model.hpp"

namespace pvcore {

/// x'Ax/2 + y'Ay/2 + x'By + c'(x + y)
struct Weights {
  Mat a, b;
  RowVec c;

  /// -weight |x - y|^2
  static Weights distance(Index n_features, double weight);
  /// The sum of w psi(x, y), where psi = ((xx' + yy') / 2, (xy' + yx') / 2, x + y). It overwrites
  /// the neighbours' sums.
  static Weights combination(const Mat& samples, Neighbours& near, const Execution& execution,
                             Precision precision = Precision::kDouble);

  double squared_norm() const { return a.squaredNorm() + b.squaredNorm() + c.squaredNorm(); }
  double dot(const Weights& other) const;
  /// this + scale * other
  Weights plus(const Weights& other, double scale = 1) const;

  /// Sets the form's other parts, given the samples in form.right.
  void fill(PairForm& form, const Execution& execution,
            Precision precision = Precision::kDouble) const;
  /// As a model, where the weights apply to x - mean.
  Model model_about(const RowVec& mean, double bias) const;
  /// The same where they apply to x itself. The model is still expanded about the mean.
  Model model(const RowVec& mean, double bias) const;
};

}  // namespace pvcore
