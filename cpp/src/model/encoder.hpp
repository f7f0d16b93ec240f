// The one place that knows how a model's score is put together. A sample is encoded as a vector z
// (its features under each summand of the model, side by side), a number self(z) and a vector
// left(z), so that
//
//   score(x, y) = bias + self(x) + self(y) + left(x) . z(y).
//
// A distance takes that form only when expanded about some origin, which loses digits far from it.
// So there are two encodings. The exact one is for Encoder::score, which subtracts first and then
// squares. The one about an origin is for matrix products.
#pragma once

#include <memory>

#include "base/parallel.hpp"
#include "model/summand.hpp"
#include "pairs/pair_set.hpp"
#include "pvcore/model.hpp"

namespace pvcore {

/// The second sample of a pair, exactly encoded.
struct Entry {
  const double* z;
  double self;
};

/// The first sample of a pair, exactly encoded.
struct Query {
  const double* z;
  double self;
  const double* left;  ///< Not read unless Encoder::reads_left().
};

/// Rows of exact encodings. PairForm::right holds z.
inline Entry entry_at(const PairForm& rows, Index i) {
  return {rows.right.row(i).data(), rows.self[i]};
}
inline Query query_at(const PairForm& rows, Index i) {
  return {rows.right.row(i).data(), rows.self[i],
          rows.left.size() ? rows.left.row(i).data() : nullptr};
}

/// Which encoding to compute.
struct Encoding {
  bool left;                       ///< Whether the samples come first in their pairs.
  const RowVec* origin = nullptr;  ///< Null for the exact encoding. An empty origin is zero.
};
constexpr Encoding kQueries{true}, kEntries{false};

/// It refers to the model's terms, so the model or a copy of it must outlive it.
class Encoder {
 public:
  explicit Encoder(const Model& model);

  Index n_features() const { return n_features_; }
  Index width() const { return width_; }  ///< Of z and of left.
  double bias() const { return bias_; }
  const MapCost& cost() const { return cost_; }
  /// The tasks in which to encode so many samples.
  Blocks blocks(Index count) const { return {count, cost_.block_rows(count)}; }
  /// Otherwise the origin changes nothing.
  bool needs_origin() const { return needs_origin_; }
  /// Otherwise an exactly encoded query has no `left`.
  bool reads_left() const { return reads_left_; }

  /// Encodes `samples` into the rows of `out` from `first` on. `resize` makes room for them.
  void encode(const MatView& samples, Encoding encoding, PairForm& out, Index first,
              Workspace& workspace) const;
  void resize(PairForm& out, Index count, Encoding encoding) const;
  /// The two steps that make entries, for callers with storage of their own.
  void map(const MatView& samples, MatRef z, Workspace& workspace) const;
  void fill_self(const MatView& z, double* self, Workspace& workspace) const;
  /// left(z), which is linear in z. It is of the same encoding as z.
  void fill_left(const MatView& z, MatRef left) const;

  double score(Query x, Entry y) const;

  /// Turns exact entries into entries about `origin`, in place.
  void move_entries(const RowVec& origin, MatRef z, double* self) const;
  /// Writes an exact query's `left` about `origin`, and returns its bias + self.
  double move_query(const RowVec& origin, Query query, double* left) const;

  /// The score from self(x) + self(y) + left(x) . z(y) about an origin.
  double finish(double sum) const { return std::min(sum + bias_, ceiling_); }
  /// A query's scores against n entries, from its products with them. `out` may be `products`.
  void finish(double query_self, const double* entry_selves, const double* products, double* out,
              Index n) const {
    add_offsets(products, entry_selves, query_self + bias_, ceiling_, out, n);
  }

 private:
  struct Part {
    std::shared_ptr<const Summand> summand;
    Coupling coupling;
    double weight;
    Index first, count;  ///< Its columns of z.
  };

  void add(std::shared_ptr<const Summand> summand, double weight);
  void fill_general_left(const MatView& z, MatRef left) const;
  void fill_plain_left(const MatView& moved_z, MatRef left) const;

  std::vector<Part> parts_;
  Index n_features_, width_ = 0;
  double bias_;
  double ceiling_;  // finite for sums of negated distances, which rounding must not lift above it
  MapCost cost_;
  bool needs_origin_ = false, reads_left_ = false;
};

}  // namespace pvcore
