#include "ladf/listed_space.hpp"

#include "base/checks.hpp"
#include "linalg/outer_products.hpp"
#include "linalg/products.hpp"

namespace pvcore {
namespace {

class ListedSpace final : public Space {
 public:
  explicit ListedSpace(const LadfProblem& problem)
      : problem_(problem), values_(problem.pairs.size()) {
    for (Index key = 0; key < problem.pairs.size(); ++key) labels_.push_back(problem.pairs.label(key));
  }

  double assign(const DualSolution& dual) override {
    learned_ = Weights::distance(problem_.samples.cols(), 0);
    if (!dual.keys.empty()) {
      const Mat of_sums = outer_products(dual, 1), of_differences = outer_products(dual, -1);
      learned_.a = (of_sums + of_differences) / 4;
      learned_.b = (of_sums - of_differences) / 4;
    }
    for (Index k = 0; k < length(dual.keys); ++k) {
      learned_.c += dual.coefficients[k] * combined(dual.keys[k], 1);
    }
    score(Weights::distance(problem_.samples.cols(), problem_.prior_weight).plus(learned_));
    return learned_.squared_norm();
  }

  double value(Index key) const override { return values_[key]; }
  double visit(const Visitor& visitor) const override {
    Vec values = values_;
    return visitor({values.data(), labels_.data(), values.size(), 0, 0});
  }
  Model model(const DualSolution&, double bias) const override {
    return Weights::distance(problem_.samples.cols(), problem_.prior_weight).plus(learned_).model(problem_.mean, bias);
  }

 private:
  // s for a sign of 1, and t for -1.
  RowVec combined(Index key, double sign) const {
    const auto [i, j] = problem_.pairs.pair(key);
    return problem_.samples.row(i) + sign * problem_.samples.row(j);
  }

  Mat outer_products(const DualSolution& dual, double sign) const {
    const Index d = problem_.samples.cols();
    const auto make = [&](Index k, double* out) {
      Eigen::Map<RowVec>(out, d) = combined(dual.keys[k], sign);
    };
    return sum_outer_products({length(dual.keys), d, make, 2}, view(dual.coefficients).transpose(),
                              problem_.execution)[0];
  }

  void score(const Weights& weights) {
    constexpr Index kChunk = 2048;  // pairs
    const Blocks chunks(values_.size(), kChunk);
    Mat rows(chunks.max_size(), problem_.samples.cols());
    values_.setZero();
    for (const double sign : {1.0, -1.0}) {
      const Mat form = (weights.a + sign * weights.b) / 4;
      // The usual start, which needs no matrix product.
      const bool scalar = form == form(0, 0) * Mat::Identity(form.rows(), form.cols());
      for (Index c = 0; c < chunks.count(); ++c) {
        const Range keys = chunks[c];
        parallel_blocks(keys.count, items_per_task(2 * rows.cols()), problem_.execution, [&](Range part, int) {
          for (Index k = part.first; k < part.end(); ++k) {
            rows.row(k) = combined(keys.first + k, sign);
            if (sign > 0) values_[keys.first + k] += rows.row(k).dot(weights.c);
            if (scalar) values_[keys.first + k] += form(0, 0) * rows.row(k).squaredNorm();
          }
        });
        if (scalar) continue;
        values_.segment(keys.first, keys.count) +=
            row_forms(rows.topRows(keys.count), form, problem_.execution, Precision::kDouble);
      }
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
