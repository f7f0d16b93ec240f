#include "learners/ermml_on_blocks.hpp"

#include "linalg/products.hpp"
#include "linalg/spectral.hpp"
#include "pairs/moments.hpp"
#include "solvers/training.hpp"

namespace pvcore {
namespace {

// A full step is this share of |M|. M may have to grow manyfold, and its steps grow with it.
constexpr double kStep = 0.05;
// Should M fall to zero, it still moves as if it had this share of its first size.
constexpr double kLeastSize = 1e-3;
// M is projected once in this many steps, since an eigendecomposition costs as much as a step. P is
// projected at every step: it often rests on the cone's edge, and would push M while outside.
constexpr Index kProjectionInterval = 8;
// Of the largest variance. Less is rounding error, or a direction that the pilot sample missed.
constexpr double kLeastVarianceShare = 1e-13;

// The principal axes, each over the root of its variance plus a ridge, at the scale that keeps
// sigma.
Mat whitening_of(const Dataset& pilot, double alpha, bool stops_early, const Execution& execution) {
  const Mat samples = centred(pilot.pairs(), pilot.samples()).rows;
  const double sigma = mean_squared_distance(pilot.pairs(), samples, execution);
  if (sigma < 1e-100) return Mat::Identity(samples.cols(), samples.cols());
  const Spectrum pca =
      eigenpairs(multiply_symmetric(Layout::kAtB, samples, samples, execution), execution);
  Eigen::ArrayXd variances = pca.values / static_cast<double>(samples.rows());
  const Index rank = (variances > kLeastVarianceShare * variances[0]).count();
  const double median = variances[rank / 2];
  variances.tail(variances.size() - rank).setConstant(median);
  // The penalty's curvature rules below a variance of sqrt(alpha). The weakest directions are the
  // first to overfit, so a fit that stops early does not hasten them.
  const double ridge = std::max(std::sqrt(alpha), stops_early ? median : 0);
  const Mat axes = (variances + ridge).rsqrt().matrix().asDiagonal() * pca.vectors;
  const Mat whitened = multiply(Layout::kABt, samples, axes, execution);
  return std::sqrt(sigma / mean_squared_distance(pilot.pairs(), whitened, execution)) * axes;
}

}  // namespace

ErmmlOnBlocks::ErmmlOnBlocks(const Dataset& data, const std::optional<Mat>& prior_factor,
                             const ErmmlOptions& options, bool stops_early,
                             const Execution& execution)
    : data_(data),
      pilot_(bounded_sample(data, kPilotSamples, options.training.seed)),
      whitening_(whitening_of(pilot_, options.alpha, stops_early, execution)),
      problem_(pilot_, options, execution, whitening_),
      precision_(suitable_precision(pilot_.pairs(), problem_.width(), problem_.sigma())) {
  const Vec squares = whitening_.rowwise().squaredNorm();
  if (options.alpha > 0) {
    penalties_ = options.alpha * Mat(squares * squares.transpose()).reshaped();
  }
  const Mat inverse = whitening_.transpose() * squares.cwiseInverse().asDiagonal();
  start_ = problem_.start(prior_factor ? multiply(Layout::kAB, *prior_factor, inverse, execution)
                                       : inverse);
  if (prior_factor) return;
  // The minimum does not depend on the start, and N = I is far nearer to it where the strong
  // directions are nuisance.
  Vec whitened = problem_.start(Mat::Identity(inverse.rows(), inverse.cols()));
  if (objective(whitened, nullptr) < objective(start_, nullptr)) start_ = std::move(whitened);
}

double ErmmlOnBlocks::evaluate(const BlockStream::Block& block, const Vec& x, Vec& gradient) {
  // A set that is its own block is its own pilot too.
  if (&block.pairs != &pilot_.pairs()) {
    problem_.use(block.pairs, block.same_factor / static_cast<double>(data_.n_same()),
                 block.different_factor / static_cast<double>(data_.n_different()));
  }
  return objective(x, &gradient);
}

double ErmmlOnBlocks::objective(const Vec& x, Vec* gradient) const {
  const double rest = problem_.smooth(x, gradient, precision_) + problem_.penalty(x);
  const auto entries = x.head(penalties_.size());
  if (gradient) gradient->head(penalties_.size()) += penalties_.cwiseProduct(entries);
  return rest + penalties_.dot(entries.cwiseAbs2()) / 2;
}

Vec ErmmlOnBlocks::lengths(const Vec& x, const Vec& gradient) const {
  const std::vector<Index> sizes = part_sizes();
  const double size = std::max(x.head(sizes[0]).norm(), kLeastSize * start_.head(sizes[0]).norm());
  // The privileged features are scaled so that P can share M's step size.
  return Vec::Constant(length(sizes), gradient.norm() / (kStep * size));
}

void ErmmlOnBlocks::after_step(Vec& x, const Vec& step_sizes, Index number) const {
  for (Index part = 0; part < step_sizes.size(); ++part) {
    const Index interval = part == 0 ? kProjectionInterval : 1;
    if (number % interval != 0 || step_sizes[part] == 0) continue;
    problem_.project_part(x, part, 1 / (static_cast<double>(interval) * step_sizes[part]),
                          precision_);
  }
}

Model ErmmlOnBlocks::model(const Vec& x) const {
  Vec feasible = x;
  problem_.project_part(feasible, 0, std::numeric_limits<double>::max(), precision_);
  return problem_.form_model(feasible);
}

}  // namespace pvcore
