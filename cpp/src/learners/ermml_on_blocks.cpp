#include "learners/ermml_on_blocks.hpp"

#include "base/checks.hpp"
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

}  // namespace

ErmmlOnBlocks::ErmmlOnBlocks(const Dataset& data, const std::optional<Mat>& prior_factor,
                             const ErmmlOptions& options, const Execution& execution)
    : data_(data),
      pilot_(bounded_sample(data, kPilotSamples, options.training.seed)),
      problem_(pilot_, options, execution),
      precision_(suitable_precision(pilot_.pairs(), problem_.width(), problem_.sigma())),
      start_(problem_.start(prior_factor)) {}

double ErmmlOnBlocks::evaluate(const BlockStream::Block& block, const Vec& x, Vec& gradient) {
  problem_.use(block.pairs, block.same_factor / static_cast<double>(data_.n_same()),
               block.different_factor / static_cast<double>(data_.n_different()));
  return problem_.smooth(x, &gradient, precision_) + problem_.penalty(x);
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
