// From dual variables to the decision function: by written-out weights, or by the samples' Gram
// matrix, which a non-linear kernel needs and which is quicker when samples are few.
#pragma once

#include "ladf/problem.hpp"
#include "ladf/weights.hpp"

namespace pvcore {

class Space {
 public:
  virtual ~Space() = default;

  /// Makes form() the decision function without its bias: w0 + sum of coefficient * psi. Returns
  /// the squared norm of that sum.
  virtual double assign(const DualSolution& dual) = 0;
  /// For the dual variables last assigned.
  virtual Model model(const DualSolution& dual, double bias) const = 0;
  /// Null if it has none.
  virtual const Mat* gram() const { return nullptr; }

  const PairForm& form() const { return form_; }

 protected:
  PairForm form_;
};

class FeatureSpace final : public Space {
 public:
  explicit FeatureSpace(const LadfProblem& problem);

  double assign(const DualSolution& dual) override;
  Model model(const DualSolution& dual, double bias) const override;
  const Weights& learned() const { return learned_; }

  Weights prior;  ///< w0

 private:
  const LadfProblem& problem_;
  Weights learned_;
};

std::unique_ptr<Space> quickest_space(const LadfProblem& problem);

std::vector<IndexPair> pairs_of(const PairSet& pairs, const std::vector<Index>& keys);

}  // namespace pvcore
