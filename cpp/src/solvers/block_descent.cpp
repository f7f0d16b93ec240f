#include "solvers/block_descent.hpp"

#include <cmath>

namespace pvcore {
namespace {

// Both moments remember about ten steps. A whole part's length is not noisy, so the second needs no
// longer memory, and a short one follows a gradient that falls a hundredfold early on.
constexpr double kMomentDecay = 0.9;
// Steps shorten as 1 / sqrt(1 + t / this), from a search to an average over the blocks' noise.
constexpr double kSearchSteps = 100;
// Step t has a weight of about t to this power in the average, which soon forgets the start.
constexpr double kAveragingPower = 3;

// From a good start, further steps gained nothing on new people.
constexpr Index kMinSteps = 500;
constexpr Index kMinPasses = 3;  // so that the cost of a large set is linear in its samples

// An objective has levelled off if it fell by less than this share of itself. Where the pairs can
// be separated it tends to zero instead, and the fall is set against the first objective.
constexpr double kLevelShare = 0.03, kNegligibleShare = 2e-3;
constexpr Index kJudgingBlocks = 2;

}  // namespace

BlockDescent::BlockDescent(std::unique_ptr<BlockProblem> problem, Dataset data, std::uint64_t seed)
    : problem_(std::move(problem)),
      data_(std::move(data)),
      blocks_(data_.pairs(), seed),
      x_(problem_->start()),
      average_(x_),
      momentum_(Vec::Zero(x_.size())),
      squared_lengths_(Vec::Zero(length(problem_->part_sizes()))) {
  report_.status = Status::kConverged;
}

const Report& BlockDescent::run(Index steps, const ProgressCallback& progress) {
  if (steps == 0 && report_.history.empty()) {
    report_.objective = problem_->evaluate(BlockStream(data_.pairs(), 0).next(), x_, gradient_);
  }
  while (report_.iterations < steps && report_.status == Status::kConverged) {
    step();
    if (progress && !progress({report_.iterations, report_.objective})) {
      report_.status = Status::kCancelled;
    }
  }
  return report_;
}

bool BlockDescent::has_levelled_since(const Vec& earlier) {
  // Both are judged on the same blocks, so that the blocks' noise cancels.
  const Index n_blocks = std::min(kJudgingBlocks, BlockStream::blocks_per_pass(data_.pairs()));
  BlockStream blocks(data_.pairs(), 0);
  double before = 0, after = 0;
  for (Index b = 0; b < n_blocks; ++b) {
    const BlockStream::Block block = blocks.next();
    before += problem_->evaluate(block, earlier, gradient_) / static_cast<double>(n_blocks);
    after += problem_->evaluate(block, average_, gradient_) / static_cast<double>(n_blocks);
  }
  return before - after <= std::max(kLevelShare * after, kNegligibleShare * report_.history[0]);
}

void BlockDescent::cut_short() {
  if (report_.status == Status::kConverged) report_.status = Status::kIterationLimit;
}

void BlockDescent::step() {
  const double objective = problem_->evaluate(blocks_.next(), x_, gradient_);
  const Vec squares = problem_->lengths(x_, gradient_).cwiseAbs2();
  if (!std::isfinite(objective + squares.sum())) {
    report_.status = Status::kBadlyScaled;
    return;
  }
  const auto t = static_cast<double>(++report_.iterations);
  momentum_ += (1 - kMomentDecay) * (gradient_ - momentum_);
  squared_lengths_ += (1 - kMomentDecay) * (squares - squared_lengths_);
  const double filled = 1 - std::pow(kMomentDecay, t);  // both moments started at zero

  const std::vector<Index> sizes = problem_->part_sizes();
  Vec step_sizes(sizes.size());
  for (Index p = 0, first = 0; p < length(sizes); first += sizes[p++]) {
    const double typical = std::sqrt(squared_lengths_[p] / filled * (1 + t / kSearchSteps));
    step_sizes[p] = typical > 0 ? std::min(1 / typical, problem_->max_step_size()) : 0;
    x_.segment(first, sizes[p]) -= step_sizes[p] / filled * momentum_.segment(first, sizes[p]);
  }
  problem_->after_step(x_, step_sizes, report_.iterations);

  const double share = (kAveragingPower + 1) / (t + kAveragingPower);
  average_ += share * (x_ - average_);
  report_.objective =
      t == 1 ? objective : report_.objective + share * (objective - report_.objective);
  report_.history.push_back(objective);
}

Index default_block_steps(const PairSet& pairs) {
  return std::max(kMinSteps, kMinPasses * BlockStream::blocks_per_pass(pairs));
}

}  // namespace pvcore
