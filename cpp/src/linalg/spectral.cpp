#include "linalg/spectral.hpp"

#include <Eigen/Eigenvalues>

#include "base/checks.hpp"
#include "base/loops.hpp"
#include "linalg/householder.hpp"
#include "linalg/parallel_assign.hpp"
#include "linalg/products.hpp"
#include "linalg/tridiagonal.hpp"

namespace pvcore {
namespace {

constexpr Index kMaxSide = 46000;  // LAPACK counts its n^2 workspace in 32 bits
constexpr Index kSmallSide = 128;  // up to this, threads cost more than they save
constexpr Index kPanel = 48;       // reflectors that are applied as one matrix product
// Eigenvectors that a task maps back: enough to repay packing each panel, and few enough to stay in
// cache through all the panels.
constexpr Index kLeastVectorsPerTask = 32, kMostVectorsPerTask = 192;
constexpr double kLeastScale = 1e-300;  // its inverse is still finite

// The share of the largest eigenvalue that is lost to rounding in a precision.
template <class T>
constexpr double kRounding = std::is_same_v<T, float> ? 2e-6 : 1e-13;

template <class T>
struct Eigenpairs {
  Vec values;        // descending
  Dense<T> vectors;  // one in each row

  /// Each vector times the root of its value's magnitude.
  Dense<T> factor() const { return values.cwiseAbs().cwiseSqrt().cast<T>().asDiagonal() * vectors; }
};

// The largest magnitude in the upper triangle, or 1 if dividing by that would overflow.
double scale_of(const MatView& symmetric) {
  const Index n = symmetric.rows();
  require(n <= kMaxSide, n, " dimensions are beyond the limit of ", kMaxSide);
  double largest = 0;
  for (Index i = 0; i < n; ++i) {
    const auto row = symmetric.row(i).tail(n - i);
    require(all_within(row.data(), n - i, std::numeric_limits<double>::max()),
            "the computation overflowed: scale the features with Whitener");
    largest = std::max(largest, row.cwiseAbs().maxCoeff());
  }
  return largest > kLeastScale ? largest : 1;
}

// The three stages of LAPACK's syevd: Householder reflectors reduce the matrix to a tridiagonal
// one, that is solved, and the reflectors map its eigenvectors back. Here the last two run in
// parallel, and only for the eigenpairs that are wanted.
template <class T>
class Decomposition {
 public:
  Decomposition(const MatView& symmetric, const Execution& execution)
      : n_(symmetric.rows()),
        execution_(execution),
        scale_(scale_of(symmetric)),
        reduced_(reduce_to_tridiagonal<T>(symmetric, scale_, execution)),
        tridiagonal_(reduced_.diagonal.template cast<double>(),
                     reduced_.off_diagonal.head(n_ - 1).template cast<double>()) {}

  Index count_above(double bound) const { return tridiagonal_.count_above(bound / scale_); }
  /// By rank, from 0 for the largest.
  double value(Index rank) const { return scale_ * tridiagonal_.value(rank); }

  Eigenpairs<T> eigenpairs(Range ranks) const {
    Eigenpairs<T> pairs;
    if (const auto found = tridiagonal_.eigenpairs(ranks, 10 * kRounding<T>, threads())) {
      // Entries far below rounding error become zero, since subnormal numbers slow every product.
      const double least = kRounding<T> * kRounding<T>;
      const auto entries = found->vectors.array();
      pairs = {found->values,
               parallel_cast<T>((entries.abs() < least).select(0.0, entries).matrix(), threads())};
    } else {
      const Eigenpairs<T> all = divide_and_conquer();
      pairs = {all.values.segment(ranks.first, ranks.count),
               all.vectors.middleRows(ranks.first, ranks.count)};
    }
    pairs.values *= scale_;
    if (n_ > 1 && ranks.count > 0) apply_reflectors(pairs.vectors);
    return pairs;
  }

  /// Those whose values exceed `bound`, and at least `least`.
  Eigenpairs<T> eigenpairs_above(double bound, Index least) const {
    Eigenpairs<T> pairs = eigenpairs({0, std::max(count_above(bound), least)});
    // A value within rounding of the bound can be counted on one side and computed on the other.
    const Index count = std::max<Index>((pairs.values.array() > bound).count(), least);
    pairs.values.conservativeResize(count);
    pairs.vectors.conservativeResize(count, Eigen::NoChange);
    return pairs;
  }

 private:
  Execution threads() const { return n_ > kSmallSide ? execution_ : serial(); }

  // Every eigenpair of the tridiagonal matrix, however close the values. Eigen stands in with QR.
  Eigenpairs<T> divide_and_conquer() const {
    if (!blas<T>().stedc) {
      Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver;
      solver.computeFromTridiagonal(reduced_.diagonal.template cast<double>(),
                                    reduced_.off_diagonal.head(n_ - 1).template cast<double>());
      require<std::runtime_error>(solver.info() == Eigen::Success, "eigendecomposition failed");
      return {solver.eigenvalues().reverse(),
              solver.eigenvectors().transpose().colwise().reverse().template cast<T>()};
    }
    int n = static_cast<int>(n_), info = 0, work_size = 1 + 4 * n + n * n, index_size = 3 + 5 * n;
    Column<T> values = reduced_.diagonal, off_diagonal = reduced_.off_diagonal, work(work_size);
    std::vector<int> index_work(index_size);
    Dense<T> vectors(n, n);
    char from_identity = 'I';
    blas<T>().stedc(&from_identity, &n, values.data(), off_diagonal.data(), vectors.data(), &n,
                    work.data(), &work_size, index_work.data(), &index_size, &info);
    require<std::runtime_error>(info == 0, "eigendecomposition failed with LAPACK code ", info);
    vectors.colwise().reverseInPlace();
    return {values.reverse().template cast<double>(), std::move(vectors)};
  }

  // A panel of reflectors I - tau v v' acts on a row e as e - (e V') Y, where V has the v as its
  // rows and Y_i = tau_i (v_i - sum over j < i of (v_j.v_i) Y_j).
  struct Panel {
    Dense<T> v, y;
  };

  Panel panel(Range reflectors) const {
    const Index width = n_ - reflectors.first - 1;
    Panel p{
        reduced_.reflectors.block(reflectors.first, reflectors.first + 1, reflectors.count, width),
        {}};
    for (Index i = 0; i < reflectors.count; ++i) {
      p.v.row(i).head(i).setZero();
      p.v(i, i) = 1;
    }
    Dense<T> overlaps(reflectors.count, reflectors.count);
    gemm<T>(Layout::kABt, p.v, p.v, overlaps);
    p.y = p.v;
    for (Index i = 0; i < reflectors.count; ++i) {
      for (Index j = 0; j < i; ++j) {
        add_scaled(-overlaps(i, j), p.y.row(j).data(), p.y.row(i).data(), width);
      }
      p.y.row(i) *= reduced_.tau[reflectors.first + i];
    }
    return p;
  }

  void apply_reflectors(Dense<T>& rows) const {
    const Execution execution = threads();
    const Blocks blocks(n_ - 1, kPanel);
    std::vector<Panel> panels(blocks.count());
    parallel_for(blocks.count(), execution, [&](Index b, int) { panels[b] = panel(blocks[b]); });
    const Index share =
        std::clamp<Index>(ceil_div(rows.rows(), 4), kLeastVectorsPerTask, kMostVectorsPerTask);
    parallel_blocks(rows.rows(), share, execution, [&](Range range, int) {
      Dense<T> along;
      for (auto p = panels.rbegin(); p != panels.rend(); ++p) {
        auto tail = rows.block(range.first, n_ - p->v.cols(), range.count, p->v.cols());
        along.resize(range.count, p->v.rows());
        gemm<T>(Layout::kABt, tail, p->v, along);
        gemm<T>(Layout::kAB, along, p->y, tail, -1, 1);
      }
    });
  }

  Index n_;
  const Execution& execution_;
  double scale_;  // the matrix is divided by it, so that single precision cannot overflow
  Reduction<T> reduced_;
  Tridiagonal tridiagonal_;
};

// Rebuilds from whichever side of the spectrum is shorter.
template <class T>
void clip(MatRef symmetric, const Execution& execution) {
  const Index n = symmetric.rows();
  const Decomposition<T> decomposition(symmetric, execution);
  const Index positive = decomposition.count_above(0), negative = n - positive;
  if (negative == 0) return;
  // Subtracting a negative part that dwarfs the rest would leave mostly rounding error.
  constexpr double kDwarfing = 16;
  const bool subtract =
      negative < positive && decomposition.count_above(-kDwarfing * decomposition.value(0)) == n;
  const Dense<T> factor =
      decomposition.eigenpairs(subtract ? Range{positive, negative} : Range{0, positive}).factor();
  Dense<T> part(n, n);
  multiply_into<T>(Layout::kAtB, factor, factor, true, part, execution);
  if (subtract) {
    parallel_assign(symmetric, symmetric + part.template cast<double>(), execution);
  } else {
    parallel_assign(symmetric, part.template cast<double>(), execution);
  }
}

template <class T>
Mat factor_of(const MatView& symmetric, const Execution& execution) {
  const Decomposition<T> decomposition(symmetric, execution);
  const double bound = kRounding<T> * std::abs(decomposition.value(0));
  return decomposition.eigenpairs_above(bound, 0).factor().template cast<double>();
}

Spectrum with_fixed_signs(Eigenpairs<double> pairs) {
  fix_signs(pairs.vectors);
  return {std::move(pairs.values), std::move(pairs.vectors)};
}

}  // namespace

void fix_signs(Mat& vectors) {
  const auto smaller = [](double a, double b) { return std::abs(a) < std::abs(b); };
  for (Index i = 0; i < vectors.rows(); ++i) {
    const double* row = vectors.row(i).data();
    if (*std::max_element(row, row + vectors.cols(), smaller) < 0) vectors.row(i) *= -1;
  }
}

Spectrum eigenpairs(const MatView& symmetric, const Execution& execution, Index count) {
  const Range ranks{0, std::min<Index>(count, symmetric.rows())};
  return with_fixed_signs(Decomposition<double>(symmetric, execution).eigenpairs(ranks));
}

Spectrum eigenpairs_above(double bound, const MatView& symmetric, const Execution& execution) {
  return with_fixed_signs(Decomposition<double>(symmetric, execution).eigenpairs_above(bound, 1));
}

void clip_to_semidefinite(MatRef symmetric, const Execution& execution, Precision precision) {
  precision == Precision::kSingle ? clip<float>(symmetric, execution)
                                  : clip<double>(symmetric, execution);
}

Mat semidefinite_factor(const MatView& symmetric, const Execution& execution, Precision precision) {
  return precision == Precision::kSingle ? factor_of<float>(symmetric, execution)
                                         : factor_of<double>(symmetric, execution);
}

}  // namespace pvcore
