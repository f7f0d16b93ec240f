// Cohort normalisation, as a summand that wraps the encoder of another model.
#pragma once

#include "model/encoder.hpp"

namespace pvcore {

/// Write the inner score, less a constant, as f = h(x) + h(y) + L(x) . u(y), and let a = 1 / (2 s).
/// Then a(x) (f - m(x)) + a(y) (f - m(y)) has the same form at twice the width:
///
///   z    = [u,   h, a u, a, a (h - m)]
///   left = [a L, a, L,   h, 0        ]      self = the last value of z.
///
/// u is centred on the cohort, and u and f are scaled to its spread. That changes no score, but
/// keeps the columns of like size, which search and export in single precision rely on.
class Normaliser : public Summand {
 public:
  /// Each level doubles the width.
  static constexpr int kMaxDepth = 4;

  /// `cohort` has the z of a member in each row. Throws if it or `top` does not fit the model.
  Normaliser(const Model& model, Matrix cohort, Index top);

  const Model& model() const { return model_; }
  const Matrix& cohort() const { return cohort_; }
  Index top() const { return top_; }
  /// L of the scaled u is this multiple of the inner left(u).
  double coupling_scale() const { return radius_ * radius_ / score_scale_; }

  Coupling coupling() const override { return Coupling::kGeneral; }
  Index width() const override { return 2 * inner_.width() + 3; }
  MapCost cost() const override;
  void map(const MatView& samples, MatRef z, Workspace& workspace) const override;
  void add_self(const MatView& z, double weight, double* self, Workspace&) const override;
  void fill_left(const MatView& z, MatRef left) const override;

 private:
  struct Moments {
    double mean, deviation;
  };

  void measure_cohort();
  /// Turns the inner z into u, unscaled, and writes h.
  void centre(MatRef z, double* h, Workspace& workspace) const;
  /// Of each sample's top scores against the cohort.
  void top_moments(const MatView& left, const double* h, Moments* out, Workspace& workspace) const;

  Model model_;
  Encoder inner_;
  Matrix cohort_;
  Index top_;

  RowVec mean_;        // of the cohort's z
  RowVec moved_mean_;  // what is left of it about itself as the origin
  RowVec mean_left_;   // L of that
  Vec cohort_h_;
  double h_offset_ = 0, radius_ = 1, score_scale_ = 1;
};

}  // namespace pvcore
