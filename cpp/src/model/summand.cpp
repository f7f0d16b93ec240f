// A term as a summand.
#include "model/summand.hpp"

#include "base/checks.hpp"
#include "linalg/blas.hpp"

namespace pvcore {
namespace {

class TermSummand : public Summand {
 public:
  TermSummand(const Term& term, Index n_features)
      : term_(term),
        dense_(std::get_if<Quadratic>(&term.form)),
        sparse_(std::get_if<SparseQuadratic>(&term.form)),
        n_features_(n_features),
        width_(output_width(term.map, n_features)) {}

  Coupling coupling() const override {
    if (dense_ || sparse_) return Coupling::kGeneral;
    return std::holds_alternative<Distance>(term_.form) ? Coupling::kDistance
                                                        : Coupling::kInnerProduct;
  }

  Index width() const override { return width_; }

  MapCost cost() const override {
    MapCost cost = cost_of(term_.map, n_features_);
    if (dense_) cost.operations += 2 * width_ * width_;
    return cost;
  }

  void map(const MatView& samples, MatRef z, Workspace& workspace) const override {
    if (width_ > 0) workspace.apply(term_.map, samples, z);
  }

  // self(z) = z'Az / 2 + c'z
  void add_self(const MatView& z, double weight, double* self,
                Workspace& workspace) const override {
    if (sparse_) {
      const auto a = view(sparse_->a), c = view(sparse_->c);
      for (Index i = 0; i < z.rows(); ++i) {
        self[i] += weight * z.row(i).dot(a.cwiseProduct(z.row(i)) * 0.5 + c);
      }
      return;
    }
    MatMap az = workspace.spare(z.rows(), width_);
    project_rows(z, view(dense_->a), az);
    for (Index i = 0; i < z.rows(); ++i) {
      const double* row = z.row(i).data();
      self[i] +=
          weight * (dot(az.row(i).data(), row, width_) / 2 + dot(dense_->c.data(), row, width_));
    }
  }

  // left(z) = B z
  void fill_left(const MatView& z, MatRef left) const override {
    if (dense_) return project_rows(z, view(dense_->b), left);
    left.setZero();
    for (Index i = 0; i < z.rows(); ++i) {
      for (Index k = 0; k < length(sparse_->b_index); ++k) {
        const auto [p, q] = sparse_->b_index[k];
        left(i, p) += sparse_->b_values[k] * z(i, q);
        left(i, q) += sparse_->b_values[k] * z(i, p);
      }
    }
  }

 private:
  const Term& term_;
  const Quadratic* dense_;
  const SparseQuadratic* sparse_;
  Index n_features_, width_;
};

}  // namespace

std::shared_ptr<const Summand> summand_of(const Term& term, Index n_features) {
  return std::make_shared<TermSummand>(term, n_features);
}

}  // namespace pvcore
