// A set of labelled pairs, listed or implicit. It can evaluate a quadratic form on every pair, and
// accumulate weighted outer products.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "base/loops.hpp"
#include "linalg/dense.hpp"
#include "pvcore/dataset.hpp"

namespace pvcore {

/// f(i, j) = self_i + self_j + left_i . right_j, symmetric in i and j.
struct PairForm {
  Mat left, right;
  Vec self;

  double operator()(IndexPair pair) const {
    return self[pair.first] + self[pair.second] +
           dot(left.row(pair.first).data(), right.row(pair.second).data(), left.cols());
  }
};

/// For weights w on pairs (i, j): degree_i sums the weights of all pairs that contain i, and sums_i
/// is the sum of w x_j over those that start with i. So the sum of w x_i x_j' is X' sums.
struct Neighbours {
  Vec degree;
  Mat sums;
};

/// Pairs with consecutive keys, and the form's values on them.
struct Run {
  double* values;
  const double* labels;  ///< +1 or -1
  Index size;
  Index first_key;
  int worker;
};

/// Called from several threads. The results are summed in a fixed order.
using Visitor = std::function<double(const Run&)>;

/// Its pairs refer to positions in rows(), which lists the samples in use in a convenient order.
class PairSet {
 public:
  virtual ~PairSet() = default;

  const std::vector<Index>& rows() const { return rows_; }
  Index n_same() const { return n_same_; }
  Index n_different() const { return n_different_; }
  Index size() const { return n_same_ + n_different_; }

  /// If so, the keys are 0, 1, 2 and so on.
  virtual bool is_listed() const = 0;
  virtual bool contains(Index key) const = 0;
  virtual IndexPair pair(Index key) const = 0;
  virtual double label(Index key) const = 0;
  /// How often each sample counts in a mean over the data.
  virtual Vec multiplicity() const = 0;
  /// The labels of rows(), which are sorted by camera. Empty where the set has no such labels.
  virtual Span<const Index> identities() const { return {}; }
  virtual Span<const Index> cameras() const { return {}; }
  /// If there are groups, only samples of one group pair up, and rows() are sorted by group first.
  virtual Span<const Index> groups() const { return {}; }
  /// Throw, naming the cause, if there is no such pair.
  virtual void require_same() const = 0;
  virtual void require_different() const = 0;

  /// Shows every pair's value to `visit`. With `neighbours`, the visitor replaces each value with
  /// a weight, and those are accumulated over form.right.
  virtual double sweep(const PairForm& form, const Visitor& visit, Neighbours* neighbours,
                       Precision precision, const Execution& execution) const = 0;
  double visit(const PairForm& form, const Visitor& visitor, const Execution& execution) const {
    return sweep(form, visitor, nullptr, Precision::kDouble, execution);
  }

  /// Neighbours for weights that depend on the label alone.
  virtual Neighbours by_class(const Mat& samples, double same_weight, double different_weight,
                              const Execution& execution) const = 0;

  /// Subsets that are each quick to sweep, and together are a fair stand-in for the whole; none if
  /// the whole is quick enough.
  virtual std::vector<std::unique_ptr<PairSet>> manageable_parts(std::uint64_t /*seed*/) const {
    return {};
  }

 protected:
  std::vector<Index> rows_;
  Index n_same_ = 0, n_different_ = 0;
};

std::unique_ptr<PairSet> all_pairs(Span<const Index> identities, Span<const Index> cameras);
/// Among some rows of a table, to which the labels belong.
std::unique_ptr<PairSet> all_pairs(const std::vector<Index>& rows, Span<const Index> identities,
                                   Span<const Index> cameras, Span<const Index> groups);
std::unique_ptr<PairSet> listed_pairs(Span<const IndexPair> index, Span<const std::uint8_t> same);

/// The distinct samples of some pairs, ascending, and the pairs by position among them.
struct Renumbered {
  std::vector<Index> rows;
  std::vector<IndexPair> index;
};
Renumbered renumber(Span<const IndexPair> index);

/// It reuses the memory of `out`.
void accumulate(Span<const IndexPair> index, const double* weights, const Mat& samples,
                const Execution& execution, Neighbours& out);

}  // namespace pvcore
