#include "ladf/listed_space.hpp"

#include "base/checks.hpp"
#include "linalg/outer_products.hpp"
#include "linalg/row_forms.hpp"

namespace pvcore {
namespace {

class ListedSpace final : public Space {
 public:
  explicit ListedSpace(const LadfProblem& problem)
      : problem_(problem), values_(problem.pairs.size()) {
    for (Index key = 0; key < values_.size(); ++key) labels_.push_back(problem.pairs.label(key));
  }

  double assign(const DualSolution& dual) override {
    learned_ = dual.keys.empty() ? Weights::distance(problem_.samples.cols(), 0) : weights_of(dual);
    score(problem_.prior().plus(learned_));
    return learned_.squared_norm();
  }

  double value(Index key) const override { return values_[key]; }
  double visit(const Visitor& visitor) const override {
    Vec values = values_;
    return visitor({values.data(), labels_.data(), values.size(), 0, 0});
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

  const LadfProblem& problem_;
  Weights learned_;
  std::vector<double> labels_;
  Vec values_;
};

}  // namespace

std::unique_ptr<Space> listed_space(const LadfProblem& problem) {
  return std::make_unique<ListedSpace>(problem);
}

}  // namespace pvcore
