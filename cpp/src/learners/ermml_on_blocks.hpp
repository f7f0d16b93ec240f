// ERMML and ERMML+ on blocks of people.
#pragma once

#include "learners/ermml_problem.hpp"
#include "solvers/block_descent.hpp"

namespace pvcore {

/// The problem of a pilot sample fixes the means and sigma. Each block then takes the place of its
/// pairs. As in the exact fit the gradient is not preconditioned, so stopping regularises alike.
class ErmmlOnBlocks final : public BlockProblem {
 public:
  ErmmlOnBlocks(const Dataset& data, const std::optional<Mat>& prior_factor,
                const ErmmlOptions& options, const Execution& execution);

  Vec start() const override { return start_; }
  std::vector<Index> part_sizes() const override { return problem_.part_sizes(); }
  double evaluate(const BlockStream::Block& block, const Vec& x, Vec& gradient) override;
  Vec lengths(const Vec& x, const Vec& gradient) const override;
  void after_step(Vec& x, const Vec& step_sizes, Index number) const override;
  Model model(const Vec& x) const override;

  const ErmmlProblem& pilot_problem() const { return problem_; }

 private:
  Dataset data_, pilot_;
  ErmmlProblem problem_;
  Precision precision_;
  Vec start_;
};

}  // namespace pvcore
