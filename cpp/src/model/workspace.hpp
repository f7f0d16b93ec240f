// Applies feature maps to blocks of samples.
#pragma once

#include "base/buffer.hpp"
#include "base/loops.hpp"
#include "linalg/dense.hpp"
#include "pvcore/term.hpp"

namespace pvcore {

using MatMap = Eigen::Map<Mat>;

/// Mapped features stay below this, so that no sum of their products overflows.
constexpr double kMaxFeature = 1e120;

/// Throws if a value is NaN or beyond `limit`.
void require_no_overflow(const MatView& values, double limit);

/// Samples whose values are checked as they are read, by whichever thread reads them.
struct Source {
  Samples samples;
  const char* name;
  /// If not empty, only the rows of these pairs matter.
  Span<const IndexPair> index = {};

  void require_width(Index width) const;
  void read(Index row, double* out) const;
};

/// What a map costs for one sample.
struct MapCost {
  Index operations = 0;
  Index widest = 0;  ///< The most features at any step.

  /// The samples in a task, out of `total`. It ignores the thread count, and so do the results.
  Index block_rows(Index total) const;
};
MapCost cost_of(const FeatureMap& map, Index width);

/// One thread's scratch memory. It allocates only to grow.
class Workspace {
 public:
  void reserve(Index size);

  /// Rows row_of(0), ..., row_of(count - 1), valid until the next load.
  template <class RowOf>
  MatMap load(const Source& source, Index count, const RowOf& row_of) {
    const Index width = source.samples.cols();
    MatMap rows(input_.reserve(count * width), count, width);
    for (Index i = 0; i < count; ++i) source.read(row_of(i), rows.row(i).data());
    return rows;
  }

  void apply(const FeatureMap& map, const MatView& in, MatRef out);

  /// Valid until the next call of this or apply.
  MatMap spare(Index rows, Index cols) { return {steps_[0].reserve(rows * cols), rows, cols}; }

 private:
  Buffer<double> input_, steps_[2];
};

}  // namespace pvcore
