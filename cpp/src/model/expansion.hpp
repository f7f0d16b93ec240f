// A model's terms side by side. With z the mapped features of all terms,
//
//   score(x, y) = bias + self(x) + self(y) + cross(x, y).
//
// `cross` takes distances from differences, to full precision. For matrix products they are instead
// expanded about a nearby origin (`shift`), after which cross(x, y) = left(x) . z(y).
#pragma once

#include "base/parallel.hpp"
#include "model/workspace.hpp"
#include "pairs/pair_set.hpp"
#include "pvcore/model.hpp"

namespace pvcore {

/// It refers to the model's terms, so the model or a copy of it must outlive it.
class Expansion {
 public:
  explicit Expansion(const Model& model);

  Index n_features() const { return n_features_; }
  Index width() const { return width_; }
  double bias() const { return bias_; }
  /// No score exceeds this. It is finite for sums of negated distances.
  double ceiling() const { return ceiling_; }
  const MapCost& cost() const { return cost_; }
  bool has_distance() const { return has_distance_; }
  /// Otherwise `cross` does not read `left`.
  bool has_quadratic() const { return has_quadratic_; }

  void map(const MatView& samples, MatRef z, Workspace& workspace) const;
  void fill_self(const MatView& z, double* self, Workspace& workspace) const;
  /// The columns of `left` that `cross` reads: B z for each quadratic form.
  void fill_quadratic_left(const MatView& z, MatRef left) const;
  double cross(const double* x, const double* x_left, const double* y) const;

  /// Moves the features of distance terms to `origin` (zero if empty), and their squares to `self`.
  void shift(const RowVec& origin, MatRef z, double* self) const;
  /// The other columns of `left`, from shifted features.
  void fill_plain_left(const MatView& z, MatRef left) const;

 private:
  struct Part {
    const Term* term;
    Index first, count;  ///< Its columns of z.
  };

  std::vector<Part> parts_;
  Index n_features_, width_ = 0;
  double bias_, ceiling_;
  MapCost cost_;
  bool has_distance_ = false, has_quadratic_ = false;
};

/// A point among `count` mapped samples, of which row(i, out) fetches a few. It is a median, so
/// outliers do not move it, and whole numbers stay whole.
RowVec central_point(Index count, Index width, const std::function<void(Index, double*)>& row);
/// The same for unmapped samples; empty if the model needs no origin.
RowVec origin_among(const Expansion& expansion, const Source& source, Index count,
                    const std::function<Index(Index)>& row_of);

/// What to compute for each sample, beside z (in PairForm::right) and self.
struct Wanted {
  bool left;
  /// With an origin the result suits matrix products; without, Expansion::cross.
  const RowVec* origin = nullptr;
};

/// Expands the rows of `samples` into `out`, from its row `first` on.
void expand_block(const Expansion& expansion, const MatView& samples, Wanted wanted, PairForm& out,
                  Index first, Workspace& workspace);
void resize(const Expansion& expansion, Index count, Wanted wanted, PairForm& out);

/// Expands rows row_of(0), ..., row_of(count - 1) in parallel, reusing the memory of `out`.
void expand(const Expansion& expansion, const Source& source, Index count,
            const std::function<Index(Index)>& row_of, Wanted wanted, PairForm& out,
            const Execution& execution);

/// The same a block at a time, for body(rows, block, worker) to use and let go.
void for_each_block(const Expansion& expansion, const Source& source, const Blocks& blocks,
                    const std::function<Index(Index)>& row_of, Wanted wanted,
                    const Execution& execution,
                    const std::function<void(Range, const PairForm&, int)>& body);

/// For `row_of`: consecutive rows.
inline auto rows_from(Index first) {
  return [first](Index i) { return first + i; };
}

/// The score of row i of `x`, expanded without an origin, against mapped features.
inline double exact_score(const Expansion& expansion, const PairForm& x, Index i, const double* y,
                          double y_self) {
  const double* left = expansion.has_quadratic() ? x.left.row(i).data() : nullptr;
  return expansion.bias() + (x.self[i] + y_self) + expansion.cross(x.right.row(i).data(), left, y);
}

}  // namespace pvcore
