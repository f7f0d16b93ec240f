#include "learners/ermml_problem.hpp"

#include "base/checks.hpp"
#include "linalg/products.hpp"
#include "linalg/spectral.hpp"
#include "pairs/moments.hpp"

namespace pvcore {
namespace {

// The fewer the pairs, the more readily P fits their noise. sigma is the privileged features'.
double default_privileged_alpha(double sigma, Index n_pairs) {
  return std::max(1e-2, 100 / static_cast<double>(n_pairs)) * sigma * sigma;
}

}  // namespace

ErmmlProblem::ErmmlProblem(const Dataset& data, const ErmmlOptions& options,
                           const Execution& execution)
    : pairs_(training_pairs(data)),
      execution_(execution),
      loss_{options.loss, 1 / static_cast<double>(pairs_.n_same()),
            1 / static_cast<double>(pairs_.n_different())},
      penalties_in_projection_(options.adaptive_steps),
      on_differences_(pairs_.is_listed() && pairs_.size() <= length(pairs_.rows())) {
  Centred samples = centred(pairs_, data.samples());
  mean_ = std::move(samples.mean);
  form_.right = std::move(samples.rows);
  sigma_ = mean_squared_distance(pairs_, form_.right, execution);
  constant_ = options.offset * sigma_;
  blocks_.push_back({0, width(), 0, -1, options.alpha, 1});
  if (options.privileged) add_privileged(*options.privileged, options.adaptive_steps);
  if (!on_differences_) return;
  form_.right = differences(pairs_, form_.right);
  for (Index key = 0; key < pairs_.size(); ++key) labels_.push_back(pairs_.label(key));
}

// One step size must suit both matrices, so the privileged features may be given the spread of the
// others. The variable is then P / scale^2, which leaves the problem as it was.
void ErmmlProblem::add_privileged(const Privileged& privileged, bool rescale) {
  const Mat rows = centred(pairs_, privileged.samples).rows;
  const double sigma = mean_squared_distance(pairs_, rows, execution_);
  if (rescale && sigma > 1e-100 && sigma_ > 1e-100) privileged_scale_ = std::sqrt(sigma_ / sigma);
  const double alpha = privileged.alpha.value_or(default_privileged_alpha(sigma, pairs_.size()));
  const double square = privileged_scale_ * privileged_scale_;
  const Index d = width();
  blocks_.push_back({d, rows.cols(), d * d, 1, alpha * square * square, privileged.init / square});
  form_.right.conservativeResize(Eigen::NoChange, d + rows.cols());
  form_.right.rightCols(rows.cols()) = privileged_scale_ * rows;
}

Vec ErmmlProblem::start() const {
  Vec x = Vec::Zero(blocks_.back().offset + blocks_.back().side * blocks_.back().side);
  for (const Block& block : blocks_) block.matrix(x).diagonal().setConstant(block.init);
  return x;
}

Mat ErmmlProblem::privileged_matrix(const Vec& x) const {
  if (blocks_.size() == 1) return {};
  return privileged_scale_ * privileged_scale_ * blocks_[1].matrix(x);
}

double ErmmlProblem::smooth(const Vec& x, Vec* gradient, Precision precision) const {
  form_.left.resizeLike(form_.right);
  if (gradient) gradient->resize(x.size());
  const double loss = on_differences_ ? loss_over_differences(x, gradient, precision)
                                      : loss_over_samples(x, gradient, precision);
  if (penalties_in_projection_) return loss;
  for (const Block& block : blocks_) {
    if (gradient) block.matrix(*gradient) += block.alpha * block.matrix(x);
  }
  return loss + penalties(x);
}

double ErmmlProblem::loss_over_samples(const Vec& x, Vec* gradient, Precision precision) const {
  // (x - y)'M(x - y) = x'Mx + y'My - 2 x'My
  for (const Block& block : blocks_) {
    map_rows(block.columns(form_.right), -2 * block.sign * block.matrix(x),
             block.columns(form_.left), execution_, precision);
  }
  form_.self = (constant_ - row_dots(form_.left, form_.right, execution_).array()) / 2;
  const double loss =
      pairs_.sweep(form_, loss_, gradient ? &near_ : nullptr, precision, execution_);
  if (!gradient) return loss;
  for (const Block& block : blocks_) {
    block.matrix(*gradient) =
        block.sign * difference_scatter(block.columns(form_.right), near_.degree,
                                        block.columns(near_.sums), execution_, precision);
  }
  return loss;
}

double ErmmlProblem::loss_over_differences(const Vec& x, Vec* gradient, Precision precision) const {
  Vec values = Vec::Constant(pairs_.size(), constant_);
  for (const Block& block : blocks_) {
    values +=
        block.sign * row_forms(block.columns(form_.right), block.matrix(x), execution_, precision);
  }
  const double loss = loss_({values.data(), labels_.data(), values.size(), 0, 0});
  if (!gradient) return loss;
  parallel_blocks(values.size(), items_per_task(width()), execution_, [&](Range rows, int) {
    for (Index k = rows.first; k < rows.end(); ++k) {
      form_.left.row(k) = values[k] * form_.right.row(k);
    }
  });
  for (const Block& block : blocks_) {
    block.matrix(*gradient) =
        block.sign * multiply_symmetric(Layout::kAtB, block.columns(form_.right),
                                        block.columns(form_.left), execution_, precision);
  }
  return loss;
}

double ErmmlProblem::penalties(const Vec& x) const {
  double total = 0;
  for (const Block& block : blocks_) total += block.alpha / 2 * block.matrix(x).squaredNorm();
  return total;
}

double ErmmlProblem::penalty(const Vec& x) const {
  return penalties_in_projection_ ? penalties(x) : 0;
}

void ErmmlProblem::project(Vec& x, double lipschitz, Precision precision) const {
  for (const Block& block : blocks_) {
    if (penalties_in_projection_) block.matrix(x) *= lipschitz / (lipschitz + block.alpha);
    auto matrix = block.matrix(x);
    clip_to_semidefinite(matrix, execution_, precision);
  }
}

}  // namespace pvcore
