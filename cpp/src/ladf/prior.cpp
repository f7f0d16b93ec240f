#include "ladf/prior.hpp"

#include "base/buffer.hpp"
#include "base/checks.hpp"
#include "linalg/products.hpp"
#include "model/mapped.hpp"
#include "pairs/blocks.hpp"
#include "pvcore/scoring.hpp"
#include "solvers/lbfgs.hpp"
#include "solvers/pair_loss.hpp"

namespace pvcore {
namespace {

// Of each class, for the fit of two numbers.
constexpr Index kScores = 1 << 15;
// They are drawn from at most this many pairs. Scoring all of a pilot's costs as much as 15 steps.
constexpr Index kScoredPairs = 1 << 20;
// On the squared slope of standardised scores, against a loss in which the lighter class weighs 1.
// It keeps the slope finite where the prior separates the training pairs.
constexpr double kSlopeRidge = 1e-3;
// A prior that does no better than chance still sets the features, and keeps its direction.
constexpr double kLeastSlope = 1e-3;
// Tolerance, steps and memory: ample for two variables.
const LbfgsOptions kLineFit{1e-6, 50, 4};
// Values that vary less count as all equal, and are not rescaled.
constexpr double kLeastSpread = 1e-200;
// Of the features' size, held at once while the prior's weights are written out and turned.
constexpr double kPriorMatrices = 8;

struct WrittenOut {
  Index width;

  Weights operator()(const Distance&) const { return Weights::distance(width, 1); }
  Weights operator()(const InnerProduct&) const {
    return {Mat::Zero(width, width), Mat::Identity(width, width), RowVec::Zero(width)};
  }
  Weights operator()(const Quadratic& form) const {
    return {view(form.a), view(form.b), view(form.c)};
  }
  Weights operator()(const SparseQuadratic& form) const {
    Weights weights{view(form.a).asDiagonal(), Mat::Zero(width, width), view(form.c)};
    for (Index k = 0; k < length(form.b_index); ++k) {
      const auto [i, j] = form.b_index[k];
      weights.b(i, j) += form.b_values[k];
      weights.b(j, i) += form.b_values[k];
    }
    return weights;
  }
};

Weights weights_of(const Term& term, Index n_features) {
  const Index width = output_width(term.map, n_features);
  return Weights::distance(width, 0).plus(std::visit(WrittenOut{width}, term.form), term.weight);
}

// A map up to its last scaling to unit length, and the affine rest.
std::pair<FeatureMap, FeatureMap> split_map(const FeatureMap& map) {
  auto rest = map.begin();
  for (auto step = map.begin(); step != map.end(); ++step) {
    require(!std::holds_alternative<KernelValues>(*step),
            "the prior has a non-linear kernel, so it is no quadratic form of the features");
    if (std::holds_alternative<UnitLength>(*step)) rest = step + 1;
  }
  return {{map.begin(), rest}, {rest, map.end()}};
}

// One term keeps its own features. Several must differ only by affine steps, and are added up over
// the features that they share. The bias is left out.
QuadraticPrior as_one_form(const Model& model, const Mat& samples, const Execution& execution) {
  const Term& first = model.terms()[0];
  const FeatureMap front = split_map(first.map).first;
  const Index width = output_width(model.terms().size() == 1 ? first.map : front, samples.cols());
  require_matrices(kPriorMatrices, width, kFewerFeatures, execution);
  if (model.terms().size() == 1) return {first.map, weights_of(first, samples.cols()), 0};

  const Mat shared = mapped(front, samples, execution);
  Weights total = Weights::distance(width, 0);
  for (const Term& term : model.terms()) {
    const auto [own_front, rest] = split_map(term.map);
    const Mat features = mapped(own_front, samples, execution);
    require(features.cols() == width && features.isApprox(shared),
            "the prior fuses models that scale different features to unit length, so it is no "
            "single quadratic form: fit a LADF from each of them, and fuse those");
    // The rest maps x to x P + origin.
    const RowVec origin = mapped(rest, Mat::Zero(1, width), execution);
    const Mat p = linear_part(rest, width, execution);
    const Weights own = weights_of(term, samples.cols());
    total = total.plus(in_frame(own, origin, p, execution));
  }
  return {front, std::move(total), 0};
}

// The loss of slope * score + bias, as a function of those two.
class LineProblem final : public SmoothProblem {
 public:
  LineProblem(Vec scores, Vec labels, PairLoss loss)
      : scores_(std::move(scores)), labels_(std::move(labels)), loss_(loss) {}

  double evaluate(const Vec& x, Vec& gradient) const override {
    Vec values = x[0] * scores_.array() + x[1];
    const double loss = loss_({values.data(), labels_.data(), values.size(), 0, 0});
    gradient = Eigen::Vector2d(values.dot(scores_) + kSlopeRidge * x[0], values.sum());
    return loss + kSlopeRidge / 2 * x[0] * x[0];
  }
  Vec curvature(const Vec&, double value) const override { return Vec::Constant(2, value); }

 private:
  Vec scores_, labels_;
  PairLoss loss_;
};

// Random groups of people keep the same pairs, and a fair sample of the others.
Dataset pairs_to_score(const Dataset& pilot, std::uint64_t seed) {
  if (pilot.pairs().is_listed() || pilot.pairs().size() <= kScoredPairs) return pilot;
  const Dataset few(pilot.samples(), pairs_within_groups(pilot.pairs(), kScoredPairs, seed));
  return few.n_same() > 0 && few.n_different() > 0 ? few : pilot;
}

// Gives the prior the scale and bias with the least loss, for these odds of the classes' weights.
void fit_line(QuadraticPrior& prior, const Roc& roc, Loss loss, double odds) {
  const auto same = view(roc.genuine()), different = view(roc.impostor());
  Vec scores(same.size() + different.size()), labels = Vec::Constant(scores.size(), -1);
  scores << same.transpose(), different.transpose();
  labels.head(same.size()).setOnes();
  const double centre = (same.mean() + different.mean()) / 2;
  const double variance =
      ((same.array() - centre).square().mean() + (different.array() - centre).square().mean()) / 2;
  const double spread = variance > kLeastSpread ? std::sqrt(variance) : 1;
  const LineProblem problem((scores.array() - centre) / spread, std::move(labels),
                            {loss == Loss::kLog ? loss : Loss::kSmoothHinge,
                             std::max(odds, 1.0) / static_cast<double>(same.size()),
                             std::max(1 / odds, 1.0) / static_cast<double>(different.size())});
  Vec line = Eigen::Vector2d(1, 0);
  Report report;
  minimise_lbfgs(problem, line, kLineFit, {}, report);
  const double scale = std::max(line[0], kLeastSlope) / spread;
  prior.weights = prior.weights.plus(prior.weights, scale - 1);
  prior.bias = line[1] - scale * centre;
}

}  // namespace

Weights in_frame(const Weights& weights, const RowVec& origin, const Mat& axes,
                 const Execution& execution) {
  return {in_basis(axes, weights.a, execution), in_basis(axes, weights.b, execution),
          (weights.c + origin * (weights.a + weights.b)) * axes.transpose()};
}

QuadraticPrior quadratic_prior(const Model& model, const Dataset& pilot, const PairSet& whole,
                               const LadfOptions& options, const Execution& execution) {
  const Mat samples = gather(pilot.samples(), pilot.pairs().rows());
  QuadraticPrior prior = as_one_form(model, samples, execution);

  const Mat features = mapped(prior.map, samples, execution);
  const RowVec mean = features.colwise().mean();
  const double square = (features.rowwise() - mean).rowwise().squaredNorm().mean();
  const double length = square > kLeastSpread ? std::sqrt(square) : 1;
  const Mat identity = Mat::Identity(mean.size(), mean.size());
  prior.weights = in_frame(prior.weights, mean, length * identity, execution);
  const FeatureMap standardising{Centre{to_vector(mean)}, Projection{to_matrix(identity / length)}};
  prior.map = compose(prior.map, standardising, execution);

  const Model unscaled = prior.weights.model_about(RowVec::Zero(mean.size()), 0)
                             .after(prior.map, samples.cols(), execution);
  const double odds = options.same_weight * static_cast<double>(whole.n_same()) /
                      (options.different_weight * static_cast<double>(whole.n_different()));
  fit_line(prior,
           evaluate(unscaled, pairs_to_score(pilot, options.training.seed), execution, kScores),
           *options.loss, odds);
  return prior;
}

Mat features_of(Samples samples, const PairSet& pairs, const QuadraticPrior* prior,
                const Execution& execution) {
  Mat rows(pairs.rows().size(), samples.cols());
  ask_for_huge_pages(rows.data(), rows.size());
  parallel_each(rows.rows(), items_per_task(rows.cols()), execution,
                [&](Index i) { samples.copy_row(pairs.rows()[i], &rows(i, 0)); });
  if (prior) return mapped(prior->map, rows, execution);
  return rows;
}

}  // namespace pvcore
