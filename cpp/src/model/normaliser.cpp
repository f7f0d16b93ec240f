#include "model/normaliser.hpp"

#include <cmath>

#include "base/checks.hpp"
#include "linalg/blas.hpp"
#include "model/batches.hpp"
#include "pvcore/cohort.hpp"

namespace pvcore {
namespace {

// Samples in one product with the cohort.
constexpr Index kBatchRows = 256;
// Members whose deviations set the scale of scores. Its order of magnitude is all that matters.
constexpr Index kScaleMembers = 16;
// A deviation is at least this share of the usual one. A vector of zeros may have none at all.
constexpr double kLeastDeviation = 1e-2;

// On held-out faces a smaller share accepted more true pairs, and a larger one gave groups of
// people more even false accept rates.
constexpr Index kMembersPerTop = 20;
// Fewer scores give a deviation that is off by more than a tenth.
constexpr Index kLeastDefaultTop = 50;

// Puts the `top` highest of n scores first in `out`, which has room for n. A bar taken from a
// sample of the scores discards most of them in one pass without branches.
void select_top(const double* scores, Index n, Index top, double* out) {
  constexpr Index kStride = 16;
  const Index sampled = n / kStride;
  const double expected = static_cast<double>(top) / kStride;
  const auto rank = static_cast<Index>(expected + 3 * std::sqrt(expected)) + 1;  // seldom too high
  Index count = 0;
  if (rank < sampled) {
    for (Index j = 0; j < sampled; ++j) out[j] = scores[j * kStride];
    std::nth_element(out, out + rank, out + sampled, std::greater<>());
    const double bar = out[rank];
    for (Index j = 0; j < n; ++j) {
      out[count] = scores[j];
      count += scores[j] >= bar;
    }
  }
  if (count < top) count = std::copy_n(scores, n, out) - out;
  std::nth_element(out, out + top - 1, out + count, std::greater<>());
}

int depth_of(const Model& model) {
  int depth = 0;
  for (const NormalisedTerm& term : model.normalised_terms()) {
    depth = std::max(depth, 1 + depth_of(term.model()));
  }
  return depth;
}

}  // namespace

Normaliser::Normaliser(const Model& model, Matrix cohort, Index top)
    : model_(model.n_features(), model.terms(), model.normalised_terms(), 0),
      inner_(model_),
      cohort_(std::move(cohort)),
      top_(top) {
  require(depth_of(model) < kMaxDepth, "a score can be normalised at most ", kMaxDepth, " times");
  require(cohort_.rows() >= 2, "a cohort needs at least 2 samples, not ", cohort_.rows());
  require(top >= 2 && top <= cohort_.rows(), "top must be at least 2 and at most the cohort's ",
          cohort_.rows(), " samples, not ", top);
  require(cohort_.cols() == inner_.width(), "the cohort has ", cohort_.cols(),
          " features, but its model gives ", inner_.width());
  require(inner_.width() > 0, "the model gives all pairs one score, which cannot be normalised");
  require(all_within(cohort_.data(), cohort_.rows() * cohort_.cols(), kMaxFeature),
          "the cohort has NaN, infinity or a huge value");
  measure_cohort();
}

void Normaliser::measure_cohort() {
  const Index size = cohort_.rows(), width = inner_.width();
  mean_.setZero(width);
  for (Index i = 0; i < size; ++i) add_scaled(1.0, &cohort_(i, 0), mean_.data(), width);
  moved_mean_ = mean_ /= static_cast<double>(size);
  double unused = 0;
  inner_.move_entries(mean_, moved_mean_, &unused);
  mean_left_.resize(width);
  inner_.fill_left(moved_mean_, mean_left_);

  Workspace workspace;
  Mat u;
  double squares = 0;
  cohort_h_.resize(size);
  for (Index first = 0; first < size; first += kBatchRows) {
    u = view(cohort_).middleRows(first, std::min(kBatchRows, size - first));
    centre(u, &cohort_h_[first], workspace);
    squares += u.squaredNorm();
  }
  h_offset_ = cohort_h_.mean();
  cohort_h_.array() -= h_offset_;
  radius_ = std::sqrt(squares / static_cast<double>(size));

  const Index count = std::min(size, kScaleMembers);
  u.resize(count, width);
  for (Index i = 0; i < count; ++i) u.row(i) = view(cohort_).row(i * size / count);
  Mat left(count, width);
  double h[kScaleMembers];
  Moments moments[kScaleMembers];
  centre(u, h, workspace);
  inner_.fill_left(u, left);
  top_moments(left, h, moments, workspace);
  // The spread of the top scores and their height above the rest: either alone can be zero.
  score_scale_ = 0;
  for (Index i = 0; i < count; ++i) {
    score_scale_ += moments[i].deviation + kLeastDeviation * std::abs(moments[i].mean - h[i]);
  }
  score_scale_ /= static_cast<double>(count);
  require(radius_ > 0 && score_scale_ > 0 && std::isfinite(score_scale_),
          "the model gives the whole cohort one score, so there is no spread to normalise by");
}

// With B symmetric and z = u + c: z(x)'B z(y) = u(x)'B u(y) + c'B u(x) + c'B u(y) + a constant.
void Normaliser::centre(MatRef z, double* h, Workspace& workspace) const {
  inner_.fill_self(z, h, workspace);
  inner_.move_entries(mean_, z, h);
  for (Index i = 0; i < z.rows(); ++i) {
    z.row(i) -= moved_mean_;
    h[i] += dot(mean_left_.data(), z.row(i).data(), z.cols()) - h_offset_;
  }
}

void Normaliser::top_moments(const MatView& left, const double* h, Moments* out,
                             Workspace& workspace) const {
  const Index count = left.rows(), size = cohort_.rows();
  MatMap scratch = workspace.spare(count + 1, size);
  project_rows(left, view(cohort_), scratch.topRows(count));
  auto best = scratch.row(count).head(top_).array();
  for (Index i = 0; i < count; ++i) {
    double* scores = scratch.row(i).data();
    const double shift = h[i] - dot(left.row(i).data(), mean_.data(), left.cols());
    add_offsets(scores, cohort_h_.data(), shift, kInfinity, scores, size);
    require_no_overflow(scratch.row(i), kMaxFeature);
    select_top(scores, size, top_, scratch.row(count).data());
    const double mean = best.mean();
    out[i] = {mean, std::sqrt((best - mean).square().mean())};
  }
}

MapCost Normaliser::cost() const {
  constexpr Index kSelection = 64;  // for each score, in multiplications of a matrix product
  const MapCost& inner = inner_.cost();
  return {2 * inner.operations + cohort_.rows() * (inner_.width() + kSelection),
          std::max(inner.widest, 2 * cohort_.rows())};
}

void Normaliser::map(const MatView& samples, MatRef z, Workspace& workspace) const {
  const Index w = inner_.width();
  double h[kBatchRows];
  Moments moments[kBatchRows];
  for (Index first = 0; first < samples.rows(); first += kBatchRows) {
    const Index count = std::min(kBatchRows, samples.rows() - first);
    auto u = z.block(first, 0, count, w);
    auto second = z.block(first, w + 1, count, w);  // holds L until it takes a u
    inner_.map(samples.middleRows(first, count), u, workspace);
    centre(u, h, workspace);
    inner_.fill_left(u, second);
    top_moments(second, h, moments, workspace);
    for (Index i = 0; i < count; ++i) {
      const double a = 0.5 / std::max(moments[i].deviation / score_scale_, kLeastDeviation);
      u.row(i) /= radius_;
      second.row(i) = a * u.row(i);
      z(first + i, w) = h[i] / score_scale_;
      z(first + i, 2 * w + 1) = a;
      z(first + i, 2 * w + 2) = a * (h[i] - moments[i].mean) / score_scale_;
    }
  }
  require_no_overflow(z, kMaxFeature);
}

void Normaliser::add_self(const MatView& z, double weight, double* self, Workspace&) const {
  for (Index i = 0; i < z.rows(); ++i) self[i] += weight * z(i, z.cols() - 1);
}

// Linear in z, as it must be for a mean of encodings, or one that is centred, to score rightly.
void Normaliser::fill_left(const MatView& z, MatRef left) const {
  const Index w = inner_.width();
  inner_.fill_left(z.middleCols(w + 1, w), left.leftCols(w));
  inner_.fill_left(z.leftCols(w), left.middleCols(w + 1, w));
  left.leftCols(w) *= coupling_scale();
  left.middleCols(w + 1, w) *= coupling_scale();
  left.col(w) = z.col(2 * w + 1);
  left.col(2 * w + 1) = z.col(w);
  left.col(2 * w + 2).setZero();
}

const Model& NormalisedTerm::model() const { return normaliser->model(); }
const Matrix& NormalisedTerm::cohort() const { return normaliser->cohort(); }
Index NormalisedTerm::top() const { return normaliser->top(); }

Model cohort_normalised(const Model& model, Samples cohort, std::optional<Index> top,
                        const Execution& execution) {
  const Source source{cohort, "cohort"};
  source.require_width(model.n_features());
  const Encoder encoder(model);
  const Index size = cohort.rows();
  Matrix entries(size, encoder.width());
  MatMap z(entries.data(), size, encoder.width());
  std::vector<Workspace> workspaces(thread_count(execution));
  parallel_blocks(size, encoder.cost().block_rows(size), execution, [&](Range rows, int w) {
    const MatMap samples = workspaces[w].load(source, rows.count, rows_from(rows.first));
    encoder.map(samples, z.middleRows(rows.first, rows.count), workspaces[w]);
  });

  const Index wanted = top.value_or(std::max(size / kMembersPerTop, kLeastDefaultTop));
  const NormalisedTerm term{
      std::make_shared<const Normaliser>(model, std::move(entries), std::min(wanted, size))};
  Model normalised(model.n_features(), {}, {term}, 0);
  normalised.threshold = kInfinity;
  normalised.metadata.columns = model.metadata.columns;
  normalised.metadata.labels = model.metadata.labels;
  normalised.training = model.training;
  return normalised;
}

}  // namespace pvcore
