// From dual variables to the decision function: by written-out weights, or by the samples' Gram
// matrix, which a non-linear kernel needs and which is quicker when samples are few.
#pragma once

#include "ladf/problem.hpp"
#include "ladf/weights.hpp"

namespace pvcore {

class Space {
 public:
  virtual ~Space() = default;

  /// Makes f the decision function without its bias: w0 + sum of coefficient * psi. Returns
  /// the squared norm of that sum.
  virtual double assign(const DualSolution& dual) = 0;
  /// f on one pair, and on every pair.
  virtual double value(Index key) const = 0;
  virtual double visit(const Visitor& visitor) const = 0;
  /// For the dual variables last assigned.
  virtual Model model(const DualSolution& dual, double bias) const = 0;
  /// Null if it has none.
  virtual const Mat* gram() const { return nullptr; }
};

/// A space in which f is a quadratic form of the samples.
class FormSpace : public Space {
 public:
  double value(Index key) const final { return form_(problem_.pairs.pair(key)); }
  double visit(const Visitor& visitor) const final {
    return problem_.pairs.visit(form_, visitor, problem_.execution);
  }

 protected:
  explicit FormSpace(const LadfProblem& problem) : problem_(problem) {}

  const LadfProblem& problem_;
  PairForm form_;
};

/// A space that keeps f on each listed pair.
class ValueSpace : public Space {
 public:
  double value(Index key) const final { return values_[key]; }
  double visit(const Visitor& visitor) const final {
    Vec values = values_;
    return visitor({values.data(), problem_.pairs.labels().data(), values.size(), 0, 0});
  }

 protected:
  explicit ValueSpace(const LadfProblem& problem)
      : problem_(problem), values_(problem.pairs.size()) {}

  const LadfProblem& problem_;
  Vec values_;
};

class FeatureSpace final : public FormSpace {
 public:
  explicit FeatureSpace(const LadfProblem& problem);

  double assign(const DualSolution& dual) override;
  Model model(const DualSolution& dual, double bias) const override;
  const Weights& learned() const { return learned_; }

  Weights prior;  ///< w0

 private:
  Weights learned_;
};

/// For linear LADF on listed pairs that share few samples.
std::unique_ptr<Space> listed_space(const LadfProblem& problem);
/// Chosen by the kernel, the sizes and the memory.
std::unique_ptr<Space> quickest_space(const LadfProblem& problem);

/// The sum of coefficient * psi.
Weights learned_weights(const LadfProblem& problem, const DualSolution& dual);

std::vector<IndexPair> pairs_of(const PairSet& pairs, const std::vector<Index>& keys);

}  // namespace pvcore
