#include "learners/ermml_problem.hpp"

#include "base/checks.hpp"
#include "linalg/parallel_assign.hpp"
#include "linalg/products.hpp"
#include "linalg/spectral.hpp"
#include "pairs/moments.hpp"

namespace pvcore {
namespace {

// The stiffness of 16 even, independent columns with a sigma of 1. With fewer, a small P moves the
// threshold of every pair, whatever the columns describe.
constexpr double kAmpleWidthStiffness = 1.0 / (4 * 16);

// The fewer the pairs, the more readily P fits their noise. sigma and the stiffness are the
// privileged features'.
double default_privileged_alpha(double sigma, double stiffness, Index n_pairs) {
  const double narrowness = std::max(stiffness / kAmpleWidthStiffness, 1.0);
  return std::max(1e-2, 100 / static_cast<double>(n_pairs)) * narrowness * sigma * sigma;
}

// The largest mean of (x'Ux)^2 over the rows x, for |U| = 1, by the power method. The loss's
// curvature by a matrix is in proportion to it. Few columns, uneven ones or rare values raise it.
double stiffness(const Mat& rows, const Vec& counts, const Execution& execution) {
  constexpr int kRounds = 3;  // the leading value stands well apart
  Vec forms = Vec::Ones(rows.rows());
  for (int round = 0; round < kRounds; ++round) {
    const Mat weighted = forms.cwiseProduct(counts).asDiagonal() * rows;
    const Mat u = multiply_symmetric(Layout::kAtB, rows, weighted, execution);
    forms = row_forms(rows, u.normalized(), execution, Precision::kDouble);
  }
  return forms.cwiseAbs2().dot(counts) / counts.sum();
}

}  // namespace

ErmmlProblem::ErmmlProblem(const Dataset& data, const ErmmlOptions& options,
                           const Execution& execution, Mat basis)
    : samples_(data.samples()),
      pairs_(&training_pairs(data)),
      execution_(execution),
      loss_{options.loss, 1 / static_cast<double>(pairs_->n_same()),
            1 / static_cast<double>(pairs_->n_different())},
      penalties_in_projection_(options.adaptive_steps),
      basis_(std::move(basis)) {
  Centred samples = centred(*pairs_, data.samples());
  mean_ = std::move(samples.mean);
  form_.right = std::move(samples.rows);
  sigma_ = mean_squared_distance(*pairs_, form_.right, execution);
  constant_ = options.offset * sigma_;
  const bool has_basis = basis_.size() > 0;
  if (has_basis) form_.right = features(*pairs_);
  parts_.push_back({0, width(), 0, -1, has_basis ? 0 : options.alpha, 1});
  if (options.privileged) add_privileged(*options.privileged, options.adaptive_steps);
  switch_to_differences();
}

void ErmmlProblem::use(const PairSet& pairs, double same_weight, double different_weight) {
  pairs_ = &pairs;
  loss_.same_weight = same_weight;
  loss_.different_weight = different_weight;
  form_.right.resize(length(pairs.rows()), width());
  parts_[0].columns(form_.right) = features(pairs);
  if (parts_.size() > 1) {
    parts_[1].columns(form_.right) =
        privileged_scale_ * (gather(privileged_, pairs.rows()).rowwise() - privileged_mean_);
  }
  switch_to_differences();
}

Mat ErmmlProblem::features(const PairSet& pairs) const {
  Mat rows = gather(samples_, pairs.rows());
  rows.rowwise() -= mean_;
  return basis_.size() > 0 ? multiply(Layout::kABt, rows, basis_, execution_) : rows;
}

void ErmmlProblem::switch_to_differences() {
  on_differences_ = pairs_->is_listed() && pairs_->size() <= length(pairs_->rows());
  if (on_differences_) form_.right = differences(*pairs_, form_.right);
}

// One step size must suit both matrices, so the privileged features may be given the spread of the
// others, or less if P would then dictate the step. The variable is P / scale^2, which leaves the
// problem as it was.
void ErmmlProblem::add_privileged(const Privileged& privileged, bool rescale) {
  privileged_ = privileged.samples;
  const auto [mean, rows] = centred(*pairs_, privileged_);
  privileged_mean_ = mean;
  const double sigma = mean_squared_distance(*pairs_, rows, execution_);
  const Vec counts = pairs_->multiplicity();
  const double own = sigma > 1e-100 ? stiffness(rows / std::sqrt(sigma), counts, execution_) : 0;
  if (rescale && own > 0 && sigma_ > 1e-100) {
    const double excess = own / stiffness(form_.right / std::sqrt(sigma_), counts, execution_);
    privileged_scale_ = std::sqrt(sigma_ / sigma / std::sqrt(std::max(excess, 1.0)));
  }
  const double alpha =
      privileged.alpha.value_or(default_privileged_alpha(sigma, own, pairs_->size()));
  const double square = privileged_scale_ * privileged_scale_;
  const Index d = width();
  parts_.push_back({d, rows.cols(), d * d, 1, alpha * square * square, privileged.init / square});
  form_.right.conservativeResize(Eigen::NoChange, d + rows.cols());
  form_.right.rightCols(rows.cols()) = privileged_scale_ * rows;
}

Vec ErmmlProblem::start(const std::optional<Mat>& factor) const {
  Vec x = Vec::Zero(parts_.back().offset + parts_.back().side * parts_.back().side);
  for (const Part& part : parts_) part.matrix(x).diagonal().setConstant(part.init);
  if (!factor) return x;
  const Mat mapped = multiply(Layout::kABt, features(*pairs_), *factor, execution_);
  const double spread = mean_squared_distance(*pairs_, mapped, execution_);
  require(spread > 0 || sigma_ == 0, "the prior gives every pair a distance of zero");
  if (spread > 0) {
    parts_[0].matrix(x) = typical_distance() / spread *
                          multiply_symmetric(Layout::kAtB, *factor, *factor, execution_);
  }
  return x;
}

std::vector<Index> ErmmlProblem::part_sizes() const {
  std::vector<Index> sizes;
  for (const Part& part : parts_) sizes.push_back(part.side * part.side);
  return sizes;
}

Mat ErmmlProblem::metric(const Vec& x) const {
  const Mat own = parts_[0].matrix(x);
  return basis_.size() > 0 ? in_basis(basis_.transpose(), own, execution_) : own;
}

Mat ErmmlProblem::factor(const Vec& x, Precision precision) const {
  const Mat own = semidefinite_factor(parts_[0].matrix(x), execution_, precision);
  return basis_.size() > 0 ? multiply(Layout::kAB, own, basis_, execution_) : own;
}

Model ErmmlProblem::form_model(const Vec& x) const {
  const Mat m = metric(x);
  const Quadratic form{to_matrix(-2 * m), to_matrix(2 * m), std::vector<double>(m.rows())};
  return {m.rows(), {{{Centre{to_vector(mean_)}}, form}}};
}

Mat ErmmlProblem::privileged_matrix(const Vec& x) const {
  if (parts_.size() == 1) return {};
  return privileged_scale_ * privileged_scale_ * parts_[1].matrix(x);
}

double ErmmlProblem::smooth(const Vec& x, Vec* gradient, Precision precision) const {
  form_.left.resizeLike(form_.right);
  if (gradient) gradient->resize(x.size());
  if (on_differences_)
    return with_penalties(loss_over_differences(x, gradient, precision), x, gradient);
  map_samples(x, precision);
  return with_penalties(loss_over_samples(gradient, precision), x, gradient);
}

double ErmmlProblem::smooth_ahead(const Vec& x, double weight, Vec& gradient,
                                  Precision precision) const {
  if (on_differences_) return smooth(x, &gradient, precision);
  const bool can_blend =
      earlier_left_.size() > 0 && mapped_in_ == precision && earlier_in_ == precision;
  earlier_in_ = mapped_in_;
  earlier_left_.swap(form_.left);
  if (!can_blend) return smooth(x, &gradient, precision);
  parallel_assign(form_.left, earlier_left_ + weight * (earlier_left_ - form_.left), execution_);
  return with_penalties(loss_over_samples(&gradient, precision), x, &gradient);
}

double ErmmlProblem::with_penalties(double loss, const Vec& x, Vec* gradient) const {
  if (penalties_in_projection_) return loss;
  for (const Part& part : parts_) {
    if (gradient) part.matrix(*gradient) += part.alpha * part.matrix(x);
  }
  return loss + penalties(x);
}

// (x - y)'M(x - y) = x'Mx + y'My - 2 x'My
void ErmmlProblem::map_samples(const Vec& x, Precision precision) const {
  mapped_in_ = precision;
  for (const Part& part : parts_) {
    auto left = part.columns(form_.left);
    map_rows(part.columns(form_.right), part.matrix(x), left, execution_, precision);
    parallel_assign(left, -2 * part.sign * left, execution_);
  }
}

double ErmmlProblem::loss_over_samples(Vec* gradient, Precision precision) const {
  form_.self = (constant_ - row_dots(form_.left, form_.right, execution_).array()) / 2;
  const double loss =
      pairs_->sweep(form_, loss_.in(precision), gradient ? &near_ : nullptr, precision, execution_);
  if (!gradient) return loss;
  for (const Part& part : parts_) {
    const Mat scatter = difference_scatter(part.columns(form_.right), near_.degree,
                                           part.columns(near_.sums), execution_, precision);
    parallel_assign(part.matrix(*gradient), part.sign * scatter, execution_);
  }
  return loss;
}

double ErmmlProblem::loss_over_differences(const Vec& x, Vec* gradient, Precision precision) const {
  Vec values = Vec::Constant(pairs_->size(), constant_);
  for (const Part& part : parts_) {
    values +=
        part.sign * row_forms(part.columns(form_.right), part.matrix(x), execution_, precision);
  }
  const double loss = loss_({values.data(), pairs_->labels().data(), values.size(), 0, 0});
  if (!gradient) return loss;
  parallel_each(values.size(), items_per_task(width()), execution_,
                [&](Index k) { form_.left.row(k) = values[k] * form_.right.row(k); });
  for (const Part& part : parts_) {
    part.matrix(*gradient) =
        part.sign * multiply_symmetric(Layout::kAtB, part.columns(form_.right),
                                       part.columns(form_.left), execution_, precision);
  }
  return loss;
}

double ErmmlProblem::penalties(const Vec& x) const {
  double total = 0;
  for (const Part& part : parts_) {
    if (part.alpha > 0) total += part.alpha / 2 * part.matrix(x).squaredNorm();
  }
  return total;
}

double ErmmlProblem::penalty(const Vec& x) const {
  return penalties_in_projection_ ? penalties(x) : 0;
}

void ErmmlProblem::project(Vec& x, double lipschitz, Precision precision) const {
  for (Index part = 0; part < length(parts_); ++part) project_part(x, part, lipschitz, precision);
}

void ErmmlProblem::project_part(Vec& x, Index part, double lipschitz, Precision precision) const {
  auto matrix = parts_[part].matrix(x);
  const double alpha = parts_[part].alpha;
  if (penalties_in_projection_ && alpha > 0) matrix *= lipschitz / (lipschitz + alpha);
  clip_to_semidefinite(matrix, execution_, precision);
}

}  // namespace pvcore
