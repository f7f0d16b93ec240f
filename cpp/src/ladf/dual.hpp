// LADF's dual, solved exactly on any number of pairs: SMO on a working set, then a review of every
// pair to choose the next set, until no pair violates the optimality conditions.
#pragma once

#include "ladf/review.hpp"
#include "ladf/working_rows.hpp"

namespace pvcore {

class DualSolver {
 public:
  DualSolver(const LadfProblem& problem, Space& space);

  /// Continues from the present solution, even if the space's prior has changed. The report has the
  /// primal objective and the gap.
  Report solve(double tol, std::optional<Index> max_steps, const ProgressCallback& progress);

  const DualSolution& solution() const { return dual_; }
  double bias() const { return review_.bias; }
  /// The kernel's values dwarf 1 / C, which can make SMO crawl.
  bool badly_scaled() const;

 private:
  Index capacity() const;
  Index n_newcomers() const;
  void review_all();
  std::vector<KeyedVariable> next_working_set() const;
  template <class T>
  Index improve(WorkingRows<T>& rows, Buffer<T>& cache, double tol, Index max_steps);

  const LadfProblem& problem_;
  Space& space_;
  double largest_kernel_, largest_cost_;
  // Single-precision rows are safe, since each review removes the error that they left.
  bool single_ = false;
  std::optional<WorkingRows<float>> single_rows_;
  WorkingRows<double> double_rows_;
  Buffer<float> single_cache_;
  Buffer<double> double_cache_;
  DualSolution dual_;
  Review review_{};
};

}  // namespace pvcore
