// Each reflector u needs the product A u, and then changes A by -(u w' + w u'). Here one pass over
// A applies the last reflector's change and takes the next one's product. While A stays in cache
// that is several times quicker than LAPACK's sytrd, which gathers the changes into matrix
// products.
#include "linalg/householder.hpp"

#include <cmath>
#include <memory>
#include <tuple>
#include <utility>

#include "base/dispatch.hpp"
#include "base/loops.hpp"
#include "base/parallel.hpp"
#include "linalg/blas.hpp"

namespace pvcore {
namespace {

// A larger triangle comes from memory on every pass, and LAPACK wins by only reading it.
constexpr double kMaxTriangleBytes = 8 << 20;
constexpr int kLapackBlock = 64;  // columns of workspace; more than any LAPACK asks for

// A is held in tiles: a cache line from each of a few rows, which share their loads of the vectors.
constexpr Index kTileRows = 4;
template <class T>
constexpr Index kLine = 64 / sizeof(T);

template <class T>
struct PassVectors {
  const T *v, *w;  // the change to apply
  const T* u;
  T* product;
};

// Passes over the rows from `row`, whose tiles cover the columns from their diagonal block to
// `end`. That block is held whole. Each later entry stands for its mirror image too.
template <class T>
PVCORE_CLONES void pass_over_rows(T* tile, Index row, Index end, const PassVectors<T>& x) {
  const T *v = x.v, *w = x.w, *u = x.u;
  T* product = x.product;
  T v_row[kTileRows], w_row[kTileRows], u_row[kTileRows], sums[kTileRows][kLine<T>] = {};
  for (Index r = 0; r < kTileRows; ++r) {
    v_row[r] = v[row + r], w_row[r] = w[row + r], u_row[r] = u[row + r];
  }
  T mirrored = 0;
  for (Index j = row / kLine<T> * kLine<T>; j < end; j += kLine<T>) {
#pragma omp simd
    for (Index lane = 0; lane < kLine<T>; ++lane) {
      const T v_j = v[j + lane], w_j = w[j + lane], u_j = u[j + lane];
      T column_sum = 0;
      for (Index r = 0; r < kTileRows; ++r) {
        const T entry = tile[r * kLine<T> + lane] - v_row[r] * w_j - w_row[r] * v_j;
        tile[r * kLine<T> + lane] = entry;
        sums[r][lane] += entry * u_j;
        column_sum += entry * u_row[r];
      }
      product[j + lane] += mirrored * column_sum;
    }
    mirrored = 1;
    tile += kTileRows * kLine<T>;
  }
  for (Index r = 0; r < kTileRows; ++r) {
    // By halves, since a sum in order would not vectorise.
    T* s = sums[r];
    constexpr Index kQuarter = kLine<T> / 4;
    T total = 0;
    for (Index i = 0; i < kQuarter; ++i) {
      total += (s[i] + s[i + 2 * kQuarter]) + (s[i + kQuarter] + s[i + 3 * kQuarter]);
    }
    product[row + r] += total;
  }
}

template <class T>
T* at_cache_line(std::vector<T>& storage, Index size) {
  storage.resize(size + kLine<T>);
  void* start = storage.data();
  std::size_t room = storage.size() * sizeof(T);
  return static_cast<T*>(std::align(kLine<T> * sizeof(T), size * sizeof(T), start, room));
}

// The upper triangle in tiles, in the order of a pass, and padded with zeros to whole lines.
template <class T>
class TiledTriangle {
 public:
  TiledTriangle(const MatView& symmetric, double scale)
      : n_(symmetric.rows()), padded_(ceil_div(n_, kLine<T>) * kLine<T>) {
    Index size = 0;
    for (Index row = 0; row < n_; row += kTileRows) {
      starts_.push_back(size);
      size += kTileRows * (padded_ - first_column(row));
    }
    values_ = at_cache_line(storage_, size);
    const double inverse = 1 / scale;
    for (Index i = 0; i < n_; ++i) {
      for (Index j = first_column(i); j < i; ++j) at(i, j) = at(j, i);
      for (Index j = i; j < n_; j = first_column(j) + kLine<T>) {
        const Index count = std::min(first_column(j) + kLine<T>, n_) - j;
        const double* in = symmetric.row(i).data() + j;
        T* line = &at(i, j);
        for (Index k = 0; k < count; ++k) line[k] = static_cast<T>(inverse * in[k]);
      }
    }
  }

  Index padded() const { return padded_; }
  T& at(Index i, Index j) {
    const auto column = static_cast<std::size_t>(j - first_column(i));
    const Index line = column / kLine<T> * kTileRows + i % kTileRows;
    return values_[starts_[i / kTileRows] + line * kLine<T> + column % kLine<T>];
  }

  /// From its diagonal block on.
  void copy_row(Index i, T* out) {
    for (Index j = first_column(i); j < padded_; j += kLine<T>)
      std::copy_n(&at(i, j), kLine<T>, out + j);
  }

  /// Earlier rows that share a tile go along, and do no harm where u is zero.
  void pass_from(Index first_row, const PassVectors<T>& vectors) {
    for (Index band = first_row / kTileRows; band * kTileRows < n_; ++band) {
      pass_over_rows(values_ + starts_[band], band * kTileRows, padded_, vectors);
    }
  }

 private:
  static Index first_column(Index row) { return row / kLine<T> * kLine<T>; }

  Index n_, padded_;
  std::vector<Index> starts_;  // of each band of kTileRows rows
  std::vector<T> storage_;
  T* values_;
};

// Turns x into the u, with u[0] = 1, whose reflector maps x to beta e_0. Returns tau and beta.
template <class T>
std::pair<T, T> make_reflector(T* x, Index n) {
  Eigen::Map<Column<T>> tail(x + 1, n - 1);
  const double head = std::exchange(x[0], T{1}), squares = tail.squaredNorm();
  // A tail far below rounding error is dropped, before its squares underflow.
  if (squares < std::pow(std::numeric_limits<T>::epsilon(), 4)) {
    tail.setZero();
    return {T{0}, static_cast<T>(head)};
  }
  const double beta = -std::copysign(std::sqrt(head * head + squares), head);
  tail *= static_cast<T>(1 / (head - beta));
  return {static_cast<T>((beta - head) / beta), static_cast<T>(beta)};
}

template <class T>
void reduce_in_tiles(TiledTriangle<T> a, Reduction<T>& out, const Execution& execution) {
  const Index n = out.diagonal.size(), padded = a.padded();
  std::vector<T> storage;
  T* v = at_cache_line(storage, 4 * padded);
  T *w = v + padded, *u = w + padded, *product = u + padded;
  for (Index k = 0;; ++k) {
    if (k % kLine<T> == 0) poll(execution);
    a.copy_row(k, u);
    add_scaled(-v[k], w + k, u + k, n - k);
    add_scaled(-w[k], v + k, u + k, n - k);
    out.diagonal[k] = u[k];
    const Index next = k + 1, rest = n - next;
    if (rest == 0) return;
    std::fill_n(u, next, T{0});
    std::tie(out.tau[k], out.off_diagonal[k]) = make_reflector(u + next, rest);
    std::copy_n(u + next, rest, &out.reflectors(k, next));

    std::fill_n(product, padded, T{0});
    v[k] = w[k] = 0;
    a.pass_from(next, {v, w, u, product});
    // w = p - (tau / 2) (p.u) u, with p = tau A u
    std::fill_n(product, next, T{0});
    Eigen::Map<Column<T>> p(product + next, rest), along(u + next, rest);
    p *= out.tau[k];
    add_scaled(-out.tau[k] / 2 * p.dot(along), along.data(), p.data(), rest);
    std::swap(v, u);
    std::swap(w, product);
  }
}

template <class T>
void reduce_by_lapack(const MatView& symmetric, double scale, Reduction<T>& out) {
  out.reflectors = (symmetric * (1 / scale)).template cast<T>();
  int n = static_cast<int>(symmetric.rows()), work_size = kLapackBlock * n, info = 0;
  std::vector<T> work(work_size);
  char lower = 'L';  // read column-major
  blas<T>().sytrd(&lower, &n, out.reflectors.data(), &n, out.diagonal.data(),
                  out.off_diagonal.data(), out.tau.data(), work.data(), &work_size, &info);
}

}  // namespace

template <class T>
Reduction<T> reduce_to_tridiagonal(const MatView& symmetric, double scale,
                                   const Execution& execution) {
  const Index n = symmetric.rows();
  Reduction<T> out;
  out.reflectors.resize(n, n);
  for (auto* column : {&out.tau, &out.diagonal, &out.off_diagonal}) column->setZero(n);
  if (blas<T>().sytrd && static_cast<double>(n * n * sizeof(T)) / 2 > kMaxTriangleBytes) {
    poll(execution);
    reduce_by_lapack(symmetric, scale, out);
  } else {
    reduce_in_tiles<T>({symmetric, scale}, out, execution);
  }
  poll(execution);
  return out;
}

template Reduction<float> reduce_to_tridiagonal(const MatView&, double, const Execution&);
template Reduction<double> reduce_to_tridiagonal(const MatView&, double, const Execution&);

}  // namespace pvcore
