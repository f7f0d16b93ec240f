#include "ladf/listed_space.hpp"

#include "base/checks.hpp"
#include "linalg/outer_products.hpp"
#include "linalg/products.hpp"

namespace pvcore {
namespace {

constexpr Index kChunk = 2048;  // pairs whose s or t are held at a time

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
    const auto outer_products = [&](double sign) {
      const auto make = [&](Index k, double* out) { combine(dual.keys[k], sign, out); };
      return sum_outer_products({length(dual.keys), d, make, 2},
                                view(dual.coefficients).transpose(), problem_.execution)[0];
    };
    const Mat of_s = outer_products(1), of_t = outer_products(-1);
    RowVec c = RowVec::Zero(d);
    for (Index k = 0; k < length(dual.keys); ++k) {
      const auto [i, j] = problem_.pairs.pair(dual.keys[k]);
      c += dual.coefficients[k] * (problem_.samples.row(i) + problem_.samples.row(j));
    }
    return {(of_s + of_t) / 4, (of_s - of_t) / 4, c};
  }

  void score(const Weights& weights) {
    values_.setZero();
    add_forms(1, (weights.a + weights.b) / 4, weights.c);
    add_forms(-1, (weights.a - weights.b) / 4, RowVec::Zero(weights.c.size()));
  }

  // Adds v'Mv + c'v to each pair's value, where v is its s or its t.
  void add_forms(double sign, const Mat& m, const RowVec& c) {
    const Index d = c.size();
    const bool scalar = m == m(0, 0) * Mat::Identity(d, d);  // the usual start, with no product
    const Blocks chunks(values_.size(), kChunk);
    Mat rows(chunks.max_size(), d);
    for (Index chunk = 0; chunk < chunks.count(); ++chunk) {
      const Range keys = chunks[chunk];
      auto values = values_.segment(keys.first, keys.count);
      parallel_blocks(keys.count, items_per_task(2 * d), problem_.execution, [&](Range part, int) {
        for (Index k = part.first; k < part.end(); ++k) {
          double* v = rows.row(k).data();
          combine(keys.first + k, sign, v);
          values[k] += dot(v, c.data(), d) + (scalar ? m(0, 0) * dot(v, v, d) : 0);
        }
      });
      if (scalar) continue;
      values += row_forms(rows.topRows(keys.count), m, problem_.execution, Precision::kDouble);
    }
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
