// Matrix products in parallel tiles.
#pragma once

#include "base/parallel.hpp"
#include "linalg/blas.hpp"

namespace pvcore {

/// Tiles that cover a matrix, or only those that touch its upper triangle.
class Tiling {
 public:
  Tiling(Index rows, Index cols, Index edge, bool upper);
  /// With an edge, up to `max_edge`, that leaves enough tiles to share out. It follows the sizes
  /// alone, so that any number of threads gives the same bits.
  static Tiling shared_out(Index rows, Index cols, Index depth, bool upper, Index max_edge);

  struct Tile {
    Range rows, cols;
  };
  Index count() const;
  Tile operator[](Index tile) const;

 private:
  Blocks rows_, cols_;
  bool upper_;
};

/// Copies a tile of the upper triangle to its place in the lower one.
template <class T>
void mirror(const Tiling::Tile& tile, DenseRef<T> matrix);

/// A B, A B' or A'B. Where the caller knows it to be `symmetric`, half of it is computed.
template <class T>
void multiply_into(Layout layout, const DenseView<T>& a, const DenseView<T>& b, bool symmetric,
                   DenseRef<T> out, const Execution& execution);

Mat multiply(Layout layout, const MatView& a, const MatView& b, const Execution& execution,
             Precision precision = Precision::kDouble);
Mat multiply_symmetric(Layout layout, const MatView& a, const MatView& b,
                       const Execution& execution, Precision precision = Precision::kDouble);

/// Adds scale * A'A to the upper triangle. The lower one may change too.
void add_gram(const MatView& a, double scale, MatRef upper, const Execution& execution);

/// W S W'
Mat in_basis(const MatView& basis, const MatView& symmetric, const Execution& execution);

/// out = samples * matrix, with no temporary the size of the samples: fresh pages for one can cost
/// more than the product.
void map_rows(const MatView& samples, const MatView& matrix, MatRef out, const Execution& execution,
              Precision precision);

/// x'Mx for many x, from one triangle of the symmetric M. `make(i, out)` writes vector i, once for
/// each and from several threads. The products are in T.
template <class T>
Vec quadratic_forms(Index count, const std::function<void(Index, T*)>& make,
                    const MatView& symmetric, const Execution& execution);
/// The same for each row of `samples`.
Vec row_forms(const MatView& samples, const MatView& symmetric, const Execution& execution,
              Precision precision);

/// The inner product of each row of A with the same row of B.
Vec row_dots(const MatView& a, const MatView& b, const Execution& execution = serial());

}  // namespace pvcore
