// LADF in the primal, on blocks of people.
#include "base/checks.hpp"
#include "ladf/primal_problem.hpp"
#include "ladf/prior.hpp"
#include "pvcore/baselines.hpp"
#include "solvers/training.hpp"

namespace pvcore {
namespace {

// A full step moves a typical score by this much. The losses bend over margins of about 1.
constexpr double kStep = 0.1;
// In Newton steps, by the guess at the curvature. Momentum is stable up to ten times as far.
constexpr double kMaxStepSize = 4;
// As a share of the mean variance. It keeps the penalty of PLDA's weights within bounds.
constexpr double kStartRidge = 0.05;
// Of the features' size, held at once: the descent's vectors, the weights and their temporaries.
constexpr double kDescentMatrices = 40;
// The objective by which curvature is guessed is a running mean, of which each block is this share.
constexpr double kObjectiveRenewal = 0.05;

// The primal problem of a pilot sample fixes the mean, the axes and the prior's scale. Each block
// then takes the place of its pairs.
class LadfOnBlocks final : public BlockProblem {
 public:
  LadfOnBlocks(const Dataset& data, const std::optional<Model>& prior_model,
               const LadfOptions& options, const Execution& execution)
      : options_(options),
        pilot_(bounded_sample(data, kPilotSamples, options.training.seed)),
        prior_(prior_model ? std::make_unique<QuadraticPrior>(quadratic_prior(
                                 *prior_model, pilot_, data.pairs(), options, execution))
                           : nullptr),
        problem_(pilot_, options_, execution, prior_.get()),
        primal_(problem_) {
    require_matrices(kDescentMatrices, problem_.samples.cols(), kFewerFeatures, execution);
    const auto factor = [](Index whole, Index part) {
      return static_cast<double>(whole) / static_cast<double>(part);
    };
    weigh(factor(data.n_same(), pilot_.n_same()), factor(data.n_different(), pilot_.n_different()));
    start_ = primal_.start();
    if (!prior_ && !options.rank) try_closed_form_start(data);
  }

  Vec start() const override { return start_; }
  std::vector<Index> part_sizes() const override { return primal_.part_sizes(); }
  double max_step_size() const override { return kMaxStepSize; }

  double evaluate(const BlockStream::Block& block, const Vec& x, Vec& gradient) override {
    // A set that is its own block is its own pilot too.
    if (&block.pairs != &pilot_.pairs()) {
      primal_.use(block.pairs,
                  features_of(pilot_.samples(), block.pairs, prior_.get(), problem_.execution));
    }
    weigh(block.same_factor, block.different_factor);
    const double objective = primal_.evaluate(x, gradient);
    // Averaged, because a block's own loss as its divisor would bias the gradient.
    typical_objective_ +=
        (typical_objective_ > 0 ? kObjectiveRenewal : 1) * (objective - typical_objective_);
    Vec curvature = primal_.curvature(x, typical_objective_);
    if (prior_) level(curvature);
    gradient.array() /= curvature.array();
    return objective;
  }

  Vec lengths(const Vec& x, const Vec& gradient) const override {
    const Vec squares = gradient.cwiseAbs2().cwiseProduct(primal_.sensitivity(x));
    const std::vector<Index> sizes = part_sizes();
    Vec out(sizes.size());
    for (Index p = 0, first = 0; p < length(sizes); first += sizes[p++]) {
      out[p] = std::sqrt(squares.segment(first, sizes[p]).sum()) / kStep;
    }
    return out;
  }

  Model model(const Vec& x) const override { return problem_.over_data(primal_.model(x)); }

 private:
  // The minimum does not depend on the start, but noisy steps are slow to travel far. With ample
  // data PLDA lies much nearer to it than the Euclidean prior does.
  void try_closed_form_start(const Dataset& data) {
    const Execution& execution = problem_.execution;
    const double ridge = kStartRidge * problem_.sigma / static_cast<double>(problem_.n_features);
    Vec x = primal_.variable_for(quadratic_prior(fit_plda(data, ridge, execution), pilot_,
                                                 data.pairs(), options_, execution));
    Vec unused;
    if (primal_.evaluate(x, unused) < primal_.evaluate(start_, unused)) start_ = std::move(x);
  }

  // Preconditioning hastens the directions of little variance, which are the first to overfit. A
  // correction to a prior is stopped early, and does better with one step size for a whole part.
  void level(Vec& curvature) const {
    Index first = 0;
    for (const Index size : part_sizes()) {
      auto part = curvature.segment(first, size);
      part.setConstant(part.maxCoeff());
      first += size;
    }
  }

  void weigh(double same_factor, double different_factor) {
    primal_.loss.same_weight = same_factor * problem_.cost(1);
    primal_.loss.different_weight = different_factor * problem_.cost(-1);
  }

  LadfOptions options_;
  Dataset pilot_;
  std::unique_ptr<QuadraticPrior> prior_;
  LadfProblem problem_;
  PrimalProblem primal_;
  Vec start_;
  double typical_objective_ = 0;
};

}  // namespace

BlockDescent ladf_on_blocks(const Dataset& data, const std::optional<Model>& prior_model,
                            const LadfOptions& options, const Execution& execution) {
  return {std::make_unique<LadfOnBlocks>(data, prior_model, options, execution), data,
          options.training.seed};
}

}  // namespace pvcore
