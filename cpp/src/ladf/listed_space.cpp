// Linear LADF on listed pairs that share few samples. With s = x + y and t = x - y,
//   f = s'(A + B)s / 4 + t'(A - B)t / 4 + c's,
// and the learned A + B and A - B are the sums of coefficient * s s' / 2 and coefficient * t t'
// / 2. These products are all symmetric, and take a quarter of the work of those over the samples.
#include "ladf/space.hpp"
#include "linalg/outer_products.hpp"
#include "linalg/products.hpp"

namespace pvcore {
namespace {

class ListedSpace final : public ValueSpace {
 public:
  explicit ListedSpace(const LadfProblem& problem) : ValueSpace(problem) {}

  double assign(const DualSolution& dual) override {
    learned_ = dual.keys.empty() ? Weights::distance(problem_.samples.cols(), 0) : weights_of(dual);
    score(problem_.prior().plus(learned_));
    return learned_.squared_norm();
  }

  Model model(const DualSolution&, double bias) const override {
    return problem_.prior().plus(learned_).model(problem_.mean, bias);
  }

 private:
  // Writes s for a sign of 1, and t for -1.
  void combine(Index key, double sign, double* out) const {
    const auto [i, j] = problem_.pairs.pair(key);
    Eigen::Map<RowVec>(out, problem_.samples.cols()) =
        problem_.samples.row(i) + sign * problem_.samples.row(j);
  }

  Weights weights_of(const DualSolution& dual) const {
    const Index d = problem_.samples.cols();
    // A last entry of 1 makes the last row the weighted sum of the vectors themselves.
    const auto outer_products = [&](double sign) {
      const auto make = [&](Index k, double* out) { combine(dual.keys[k], sign, out), out[d] = 1; };
      return sum_outer_products({length(dual.keys), d + 1, make, 2},
                                view(dual.coefficients).transpose(), problem_.execution)[0];
    };
    const Mat with_s = outer_products(1), with_t = outer_products(-1);
    const auto of_s = with_s.topLeftCorner(d, d), of_t = with_t.topLeftCorner(d, d);
    return {(of_s + of_t) / 4, (of_s - of_t) / 4, with_s.row(d).head(d)};
  }

  void score(const Weights& weights) {
    values_.setZero();
    add_forms(1, (weights.a + weights.b) / 4, weights.c);
    add_forms(-1, (weights.a - weights.b) / 4, RowVec::Zero(weights.c.size()));
  }

  // Adds v'Mv + c'v to each pair's value, where v is its s or its t.
  void add_forms(double sign, const Mat& m, const RowVec& c) {
    const Index d = c.size();
    if (m.isZero(0) && c.isZero(0)) return;
    const auto make = [&](Index key, double* v) {
      combine(key, sign, v);
      values_[key] += dot(v, c.data(), d);
    };
    const Vec forms = quadratic_forms<double>(values_.size(), make, m, problem_.execution);
    values_ += forms;
  }

  Weights learned_;
};

}  // namespace

std::unique_ptr<Space> listed_space(const LadfProblem& problem) {
  return std::make_unique<ListedSpace>(problem);
}

}  // namespace pvcore
