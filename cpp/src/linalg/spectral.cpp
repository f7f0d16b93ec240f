#include "linalg/spectral.hpp"

#include <Eigen/Eigenvalues>

#include "base/checks.hpp"
#include "base/loops.hpp"
#include "linalg/products.hpp"

namespace pvcore {
namespace {

constexpr Index kMaxSide = 46000;  // LAPACK counts its n^2 workspace in 32 bits
constexpr Index kPanel = 48;

// LAPACK's syevd in its three stages. The last, which turns eigenvectors of the tridiagonal matrix
// into those of the input, then runs in parallel and only on the vectors that are wanted.
template <class T>
class Decomposition {
 public:
  Decomposition(const MatView& symmetric, const Execution& execution)
      : n_(symmetric.rows()), execution_(execution) {
    require(n_ <= kMaxSide, n_, " dimensions are beyond the limit of ", kMaxSide);
    const double largest = symmetric.cwiseAbs().template maxCoeff<Eigen::PropagateNaN>();
    require(std::isfinite(largest), "the computation overflowed: scale the features with Whitener");
    const double scale = largest > 1e-300 ? largest : 1;
    poll(execution);
    if (blas<T>().sytrd && blas<T>().stedc) {
      reflectors_ = (symmetric * (1 / scale)).template cast<T>();
      solve_by_lapack();
    } else {
      const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(symmetric / scale);
      require<std::runtime_error>(solver.info() == Eigen::Success, "eigendecomposition failed");
      values_ = solver.eigenvalues();
      basis_ = solver.eigenvectors().transpose().template cast<T>();
    }
    values_ *= scale;
  }

  /// Ascending.
  const Vec& values() const { return values_; }
  Index count_above(double bound) const { return (values_.array() > bound).count(); }

  Dense<T> vectors(Range wanted) const {
    Dense<T> rows = basis_.middleRows(wanted.first, wanted.count);
    if (reflectors_.size() > 1 && wanted.count > 0) apply_reflectors(rows);
    return rows;
  }

  /// Each vector times the root of its value's magnitude.
  Dense<T> factor(Range wanted) const {
    const Vec roots = values_.segment(wanted.first, wanted.count).cwiseAbs().cwiseSqrt();
    return roots.cast<T>().asDiagonal() * vectors(wanted);
  }

 private:
  void solve_by_lapack() {
    int n = static_cast<int>(n_), info = 0, work_size = 1 + 64 * n + n * n, index_size = 3 + 5 * n;
    Eigen::Matrix<T, Eigen::Dynamic, 1> diagonal(n), off_diagonal(n), work(work_size);
    std::vector<int> index_work(index_size);
    tau_.resize(n);
    basis_.resize(n, n);
    char lower = 'L', from_identity = 'I';
    blas<T>().sytrd(&lower, &n, reflectors_.data(), &n, diagonal.data(), off_diagonal.data(),
                    tau_.data(), work.data(), &work_size, &info);
    poll(execution_);
    blas<T>().stedc(&from_identity, &n, diagonal.data(), off_diagonal.data(), basis_.data(), &n,
                    work.data(), &work_size, index_work.data(), &index_size, &info);
    require<std::runtime_error>(info == 0, "eigendecomposition failed with LAPACK code ", info);
    values_ = diagonal.template cast<double>();
  }

  // A panel of reflectors I - tau v v' acts on a row e as e - (e V') Y, where V has the v as its
  // rows and Y_i = tau_i (v_i - sum over j < i of (v_j.v_i) Y_j).
  struct Panel {
    Dense<T> v, y;
  };

  Panel panel(Range reflectors) const {
    const Index width = n_ - reflectors.first - 1;
    Panel p{reflectors_.block(reflectors.first, reflectors.first + 1, reflectors.count, width), {}};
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
      p.y.row(i) *= tau_[reflectors.first + i];
    }
    return p;
  }

  void apply_reflectors(Dense<T>& rows) const {
    const Execution execution = n_ > 128 ? execution_ : serial();
    const Blocks blocks(n_ - 1, kPanel);
    std::vector<Panel> panels(blocks.count());
    parallel_for(blocks.count(), execution, [&](Index b, int) { panels[b] = panel(blocks[b]); });
    const Index share = std::clamp<Index>(ceil_div(rows.rows(), 4), 32, 192);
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
  Vec values_;
  Dense<T> basis_, reflectors_;
  std::vector<T> tau_;
};

// Rebuilds from whichever side of the spectrum is shorter.
template <class T>
void clip(MatRef symmetric, const Execution& execution) {
  const Index n = symmetric.rows();
  const Decomposition<T> decomposition(symmetric, execution);
  const Index positive = decomposition.count_above(0), negative = n - positive;
  if (negative == 0) return;
  // Subtracting a negative part that dwarfs the rest would leave mostly rounding error.
  const Vec& values = decomposition.values();
  const bool subtract = negative < positive && -values[0] < 16 * values[n - 1];
  const Dense<T> factor =
      decomposition.factor(subtract ? Range{0, negative} : Range{negative, positive});
  Dense<T> part(n, n);
  multiply_into<T>(Layout::kAtB, factor, factor, true, part, execution);
  if (subtract) {
    symmetric += part.template cast<double>();
  } else {
    symmetric = part.template cast<double>();
  }
}

template <class T>
Mat factor_of(const MatView& symmetric, const Execution& execution) {
  const Index n = symmetric.rows();
  const Decomposition<T> decomposition(symmetric, execution);
  const double rounding = std::is_same_v<T, float> ? 2e-6 : 1e-13;
  const Index rank = decomposition.count_above(rounding * std::abs(decomposition.values()[n - 1]));
  return decomposition.factor({n - rank, rank}).colwise().reverse().template cast<double>();
}

}  // namespace

Spectrum eigenpairs(const MatView& symmetric, const Execution& execution, Index count) {
  const Index n = symmetric.rows();
  count = std::min(count, n);
  const Decomposition<double> decomposition(symmetric, execution);
  return {decomposition.values().tail(count).reverse(),
          decomposition.vectors({n - count, count}).colwise().reverse()};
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
