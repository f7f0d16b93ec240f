// The encoder gives score(x, y) = a constant of x + left(x) . z(y) + self(y), where the self of a
// quadratic form is z'Az/2 + c'z. For any invertible T, take
//
//   g = T z,   q = inv(T)' (left + c) / 2.
//
// Then the score is a constant of x - |q - g|^2 + r(y), with r = self - c'z + |g|^2. Where T'T can
// be -A/2, as for distances and PLDA, r is zero. Otherwise it takes one more column, in which the
// query has t and the gallery sample t - sqrt(t^2 - r). Their squared difference is t^2 - r, so the
// headroom t^2 must exceed every r. It depends on the model's terms alone, so that vectors from any
// batch, machine or calibration go together.
#include "pvcore/euclidean_embedding.hpp"

#include <cmath>
#include <utility>

#include "base/checks.hpp"
#include "linalg/blas.hpp"
#include "linalg/cholesky.hpp"
#include "linalg/products.hpp"
#include "model/batches.hpp"
#include "model/normaliser.hpp"
#include "model/vouching.hpp"

namespace pvcore {
namespace {

// The headroom where r has no bound. Such scores are margins or standard scores, whose r is seldom
// above 100. Single precision still resolves a thousandth beside it.
constexpr double kHeadroom = 4096;
// A curvature below this share of the coupling would give queries too long for single precision.
constexpr double kLeastCurvature = 1.0 / 4096;
// What is added to a curvature that is not positive starts at this share, and grows by this factor.
constexpr double kFirstRidge = 1.0 / 64, kRidgeGrowth = 4;
constexpr double kKernelMargin = 4;  // For samples longer than any support sample.
// T for a cohort's few single columns, which move scores too little to shape an index.
constexpr double kMinorScale = 1.0 / 16;
constexpr double kResidualRounding = 1e-9;  // Of |g|^2.

/// T for some adjacent columns. It is either diagonal, in one row, or dense.
struct Factor {
  Index first;
  Mat of_gallery, of_query;  ///< T and inv(T)'
};

/// T and c for all the columns of z, and the headroom.
class Geometry {
 public:
  Geometry(const Model& model, Index width, const Execution& execution)
      : linear(RowVec::Zero(width)) {
    add_model(model, 1, 0, true, execution);
  }

  /// Turns z into g, or left + c into 2 q.
  void apply(Side side, MatRef rows) const {
    // A cohort's score has (a(x) + a(y)) L(x) . u(y), in two blocks of like size. With the usual a
    // of 1/2, it is [(a(x) + 1/2)(a(y) + 1/2) - (a(x) - 1/2)(a(y) - 1/2)] L . u, whose second
    // block is small.
    for (const auto [first, count] : cohort_blocks_) {
      auto one = rows.middleCols(first, count), other = rows.middleCols(first + count + 1, count);
      const Mat half = (side == Side::kQuery ? other : one) / 2;
      const Mat scaled = side == Side::kQuery ? one : other;
      one = scaled + half;
      other = (side == Side::kQuery ? -1.0 : 1.0) * (scaled - half);
    }
    for (const Factor& factor : factors_) {
      const Mat& t = side == Side::kQuery ? factor.of_query : factor.of_gallery;
      auto columns = rows.middleCols(factor.first, t.cols());
      if (t.rows() == 1) {
        columns *= t.row(0).asDiagonal();
      } else {
        project_rows(Mat(columns), t, columns);
      }
    }
  }

  RowVec linear;  ///< c
  double headroom = 0;

 private:
  /// Returns the end of its columns. Inside a cohort's term, self is that term's own.
  Index add_model(const Model& model, double scale, Index first, bool has_self,
                  const Execution& execution) {
    for (const Term& term : model.terms()) {
      const Index count = output_width(term.map, model.n_features());
      if (count == 0) continue;
      const double room = add_term(term, scale * term.weight, {first, count}, execution);
      if (has_self) {
        headroom += room;
        if (const std::vector<double>* c = linear_part(term.form)) {
          linear.segment(first, count) = term.weight * view(*c);
        }
      }
      first += count;
    }
    for (const NormalisedTerm& term : model.normalised_terms()) {
      const double weight = scale * term.weight, minor = kMinorScale * std::sqrt(std::abs(weight));
      const Index count = (term.normaliser->width() - 3) / 2;
      cohort_blocks_.push_back({first, count});
      for (int block = 0; block < 2; ++block) {
        const double inner = weight * term.normaliser->coupling_scale();
        first = add_model(term.model(), inner, first, false, execution);
        add_diagonal(first++, RowVec::Constant(1, minor));
      }
      add_diagonal(first++, RowVec::Zero(1));
      if (has_self) headroom += kHeadroom * std::abs(weight);
    }
    return first;
  }

  static const std::vector<double>* linear_part(const Form& form) {
    if (const auto* dense = std::get_if<Quadratic>(&form)) return &dense->c;
    const auto* sparse = std::get_if<SparseQuadratic>(&form);
    return sparse ? &sparse->c : nullptr;
  }

  /// This and the next two return the headroom that the term needs.
  double add_term(const Term& term, double weight, Range columns, const Execution& execution) {
    if (weight != 0 && std::holds_alternative<Quadratic>(term.form)) {
      return add_dense(std::get<Quadratic>(term.form), weight, columns.first, execution);
    }
    if (std::holds_alternative<SparseQuadratic>(term.form)) {
      return add_sparse(term, weight, columns.first);
    }
    const bool is_distance = std::holds_alternative<Distance>(term.form);
    const double square = std::abs(weight) / (is_distance ? 1 : 2);
    add_diagonal(columns.first, RowVec::Constant(columns.count, std::sqrt(square)));
    if (is_distance && weight > 0) return 0;
    const bool is_cosine =
        !is_distance && !term.map.empty() && std::holds_alternative<UnitLength>(term.map.back());
    return is_cosine ? square : kHeadroom * std::abs(weight);
  }

  // T is a Cholesky factor, which is unique, where eigenvectors would differ between machines.
  double add_dense(const Quadratic& form, double weight, Index first, const Execution& execution) {
    const Mat curvature = -weight / 2 * view(form.a), coupling = weight / 2 * view(form.b);
    // Each feature is measured in its own unit, so that its scale does not matter.
    Vec units = curvature.diagonal().cwiseAbs().cwiseMax(coupling.diagonal().cwiseAbs());
    const double largest =
        std::max(curvature.cwiseAbs().maxCoeff(), coupling.cwiseAbs().maxCoeff());
    for (double& unit : units) unit = std::sqrt(unit > 0 ? unit : largest > 0 ? largest : 1);
    const Vec inverse_units = units.cwiseInverse();
    const Mat even = inverse_units.asDiagonal() * curvature * inverse_units.asDiagonal();
    require_no_overflow(even, kMaxFeature);
    for (double ridge = 0;; ridge = std::max(kFirstRidge, kRidgeGrowth * ridge)) {
      Mat square = even;
      square.diagonal().array() += ridge;
      const std::optional<Mat> w = inverse_cholesky(square, kLeastCurvature, execution);
      if (!w) continue;
      factors_.push_back({first, multiply(Layout::kAB, *w, square, execution) * units.asDiagonal(),
                          *w * inverse_units.asDiagonal()});
      return ridge > 0 ? kHeadroom * std::abs(weight) : 0;
    }
  }

  double add_sparse(const Term& term, double weight, Index first) {
    const auto& form = std::get<SparseQuadratic>(term.form);
    RowVec coupling = RowVec::Zero(length(form.a)), squares = -weight / 2 * view(form.a);
    for (Index k = 0; k < length(form.b_index); ++k) {
      const auto [p, q] = form.b_index[k];
      for (const Index j : {p, q}) coupling[j] += std::abs(weight * form.b_values[k]) / 2;
    }
    double added = 0;
    for (Index j = 0; j < squares.size(); ++j) {
      if (squares[j] > kLeastCurvature * coupling[j]) continue;
      const double square =
          std::max({-squares[j], coupling[j], std::abs(weight) * form.c[j] * form.c[j]});
      added += square - std::exchange(squares[j], square);
    }
    add_diagonal(first, squares.cwiseSqrt());
    if (added == 0) return 0;
    return kHeadroom * std::abs(weight) + kKernelMargin * added * largest_kernel_square(term.map);
  }

  /// A kernel's many values can add up to more than kHeadroom. It is 0 for any other map.
  static double largest_kernel_square(const FeatureMap& map) {
    const auto* step = map.empty() ? nullptr : std::get_if<KernelValues>(&map.back());
    if (!step) return 0;
    Index longest = 0;
    view(step->support).rowwise().squaredNorm().maxCoeff(&longest);
    std::vector<double> values(step->support.rows());
    transform({*step}, Samples(step->support).row(longest), values, serial());
    return view(values).cwiseAbs2().maxCoeff();
  }

  void add_diagonal(Index first, const RowVec& t) {
    factors_.push_back({first, t, (t.array() > 0).select(t.cwiseInverse(), 0.0)});
  }

  std::vector<Range> cohort_blocks_;  // outer ones first
  std::vector<Factor> factors_;
};

}  // namespace

struct EuclideanEmbedding::State {
  State(const Model& source, const Execution& execution)
      : model(source), encoder(model), geometry(model, encoder.width(), execution) {}

  const Model model;
  const Encoder encoder;
  const Geometry geometry;
};

EuclideanEmbedding::EuclideanEmbedding(const Model& model, const Execution& execution)
    : state_(std::make_shared<const State>(model, execution)) {}

Index EuclideanEmbedding::width() const { return state_->encoder.width() + 1; }

template <class T>
void EuclideanEmbedding::embed(Samples samples, Side side, Span<T> out, const Execution& execution,
                               std::vector<Index>* out_of_range) const {
  const Encoder& encoder = state_->encoder;
  const Geometry& geometry = state_->geometry;
  const Source source{samples, "X"};
  source.require_width(encoder.n_features());
  const Index n = samples.rows(), last = encoder.width();
  check_output(out.size(), n, width());

  const double headroom = geometry.headroom, t = std::sqrt(headroom);
  std::vector<std::uint8_t> is_beyond(n);
  const auto store = [&](Range rows, const PairForm& block, int) {
    Mat vectors = Mat::Zero(rows.count, width());
    auto body = vectors.leftCols(last);
    if (side == Side::kQuery) {
      body = (block.left.rowwise() + geometry.linear) / 2;
      vectors.col(last).setConstant(t);
    } else {
      body = block.right;
    }
    geometry.apply(side, body);
    for (Index i = 0; i < rows.count && side == Side::kGallery && headroom > 0; ++i) {
      const double square = body.row(i).squaredNorm();
      const double r = block.self[i] - geometry.linear.dot(block.right.row(i)) + square;
      is_beyond[rows.first + i] = r - headroom > kResidualRounding * square;
      vectors(i, last) = t - std::sqrt(std::max(headroom - r, 0.0));
    }
    // An engine squares them.
    require(all_within(vectors.data(), vectors.size(), std::sqrt(std::numeric_limits<T>::max())),
            "these samples' distances overflow float32: ask for float64, or scale the features");
    std::copy_n(vectors.data(), vectors.size(), &out[rows.first * width()]);
  };
  const RowVec centre;
  const Blocks blocks(n, encoder.cost().block_rows(n));
  for_each_block(encoder, source, blocks, rows_from(0), {side == Side::kQuery, &centre}, execution,
                 store);

  std::vector<Index> beyond;
  for (Index row = 0; row < n; ++row) {
    if (is_beyond[row]) beyond.push_back(row);
  }
  if (out_of_range) {
    *out_of_range = std::move(beyond);
  } else if (!beyond.empty()) {
    fail("X has samples so far outside the model's range that no distance gives their scores, in ",
         named("row", beyond), ": leave them out, or export for inner products");
  }
}

template void EuclideanEmbedding::embed(Samples, Side, Span<float>, const Execution&,
                                        std::vector<Index>*) const;
template void EuclideanEmbedding::embed(Samples, Side, Span<double>, const Execution&,
                                        std::vector<Index>*) const;

}  // namespace pvcore
