// LADF's dual, solved exactly on any number of pairs by chunking (Osuna, Freund and Girosi, 1997):
// SMO on a working set, then a KKT check of every pair to choose the next set, until none violates
// the conditions.
#pragma once

#include "ladf/kkt_check.hpp"
#include "ladf/working_rows.hpp"

namespace pvcore {

class DualSolver {
 public:
  DualSolver(const LadfProblem& problem, Space& space);

  /// Continues from the present solution, even if the space's prior has changed. The report has the
  /// primal objective and the gap.
  Report solve(double tol, std::optional<Index> max_steps, const ProgressCallback& progress);

  const DualSolution& solution() const { return dual_; }
  double bias() const { return kkt_.bias; }
  /// The kernel's values dwarf 1 / C, which can make SMO crawl.
  bool badly_scaled() const;

 private:
  Index capacity() const;
  Index max_violators() const;
  void check_all_pairs();
  std::vector<KeyedVariable> next_working_set() const;
  template <class T>
  Index improve(WorkingRows<T>& rows, Buffer<T>& cache, double tol, Index max_steps);

  const LadfProblem& problem_;
  Space& space_;
  double largest_kernel_, largest_cost_;
  // Single-precision rows are safe, since each KKT check removes the error that they left.
  bool single_ = false;
  std::optional<WorkingRows<float>> single_rows_;
  WorkingRows<double> double_rows_;
  Buffer<float> single_cache_;
  Buffer<double> double_cache_;
  DualSolution dual_;
  KktCheck kkt_{};
};

}  // namespace pvcore
