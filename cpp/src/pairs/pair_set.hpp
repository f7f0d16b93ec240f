// A set of labelled pairs, listed or implicit. It can evaluate a quadratic form on every pair, and
// accumulate weighted outer products.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "base/lists.hpp"
#include "base/loops.hpp"
#include "linalg/dense.hpp"
#include "pairs/groups.hpp"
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
  /// The same for every pair of a listed set.
  Span<const double> labels() const { return labels_; }
  /// The pair by rows of the table.
  IndexPair rows_of(Index key) const {
    const auto [i, j] = pair(key);
    return {rows_[i], rows_[j]};
  }

  /// How often each sample counts in a mean over the data.
  virtual Vec multiplicity() const = 0;
  /// The labels of rows(), which are sorted by camera. Empty where the set has no such labels.
  Span<const Index> identities() const { return identities_; }
  Span<const Index> cameras() const { return cameras_; }
  /// If there are groups, only samples of one group pair up, and rows() are sorted by group first.
  Span<const Index> groups() const { return groups_; }
  /// Not for listed pairs: the samples of each group, which are all if there are no groups.
  Groups by_group() const;
  /// The same, split by a label of each. Without labels, each sample is alone.
  Groups within_groups(Span<const Index> labels) const;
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

 protected:
  std::vector<Index> rows_, identities_, cameras_, groups_;
  std::vector<double> labels_;
  Index n_same_ = 0, n_different_ = 0;
};

std::unique_ptr<PairSet> all_pairs(Span<const Index> identities, Span<const Index> cameras);
/// Among some rows of a table, to which the labels belong.
std::unique_ptr<PairSet> all_pairs(const std::vector<Index>& rows, Span<const Index> identities,
                                   Span<const Index> cameras, Span<const Index> groups);
std::unique_ptr<PairSet> listed_pairs(Span<const IndexPair> index, Span<const std::uint8_t> same);

/// Pairs by rows of the table, with their labels.
struct PairList {
  PairList() = default;
  /// Every pair of a listed set.
  explicit PairList(const PairSet& pairs) { add(pairs, first_numbers(pairs.size())); }
  void add(const PairSet& pairs, const std::vector<Index>& keys);

  std::vector<IndexPair> index;
  std::vector<std::uint8_t> same;
};

/// The distinct samples of some pairs, ascending, and the place of each row among them, or -1.
struct UsedRows {
  explicit UsedRows(Span<const IndexPair> index);
  std::vector<Index> rows, place;
};

/// Those samples, and the pairs by position among them.
struct Renumbered {
  std::vector<Index> rows;
  std::vector<IndexPair> index;
};
Renumbered renumber(Span<const IndexPair> index);

/// It reuses the memory of `out`.
void accumulate(Span<const IndexPair> index, const double* weights, const Mat& samples,
                const Execution& execution, Neighbours& out);

}  // namespace pvcore
