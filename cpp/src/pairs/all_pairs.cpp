
#include "base/checks.hpp"
#include "base/dispatch.hpp"
#include "base/parallel.hpp"
#include "linalg/blas.hpp"
#include "linalg/parallel_assign.hpp"
#include "pairs/groups.hpp"
#include "pairs/pair_set.hpp"

namespace pvcore {
namespace {

constexpr Index kTileColumns = 512;
constexpr Index kWave = 256;  // row blocks whose column sums are held at once

PVCORE_CLONES void match_labels(const Index* identities, Index identity, double* labels, Index n) {
  for (Index j = 0; j < n; ++j) labels[j] = identities[j] == identity ? 1.0 : -1.0;
}

// Adds the weights to `degrees`, copies them to `out` and returns their sum. Those too small to
// matter become zero, because subnormal numbers slow a matrix product manyfold.
template <class T>
PVCORE_CLONES double store_weights(const double* weights, double* degrees, T* out, Index n) {
  constexpr double kTiny = std::is_same_v<T, float> ? 1e-25 : 1e-150;
  double total = 0;
#pragma omp simd reduction(+ : total)
  for (Index j = 0; j < n; ++j) {
    const double weight = weights[j] * weights[j] < kTiny * kTiny ? 0 : weights[j];
    total += weight;
    degrees[j] += weight;
    out[j] = static_cast<T>(weight);
  }
  return total;
}

// Samples are sorted by group and camera, so sample i pairs with exactly those from
// first_partner_[i] to the end of its group. The key of (i, j) is i * m + j.
class AllPairs final : public PairSet {
 public:
  /// The labels belong to `rows`; without cameras, each sample has its own.
  AllPairs(const std::vector<Index>& rows, Span<const Index> identities, Span<const Index> cameras,
           Span<const Index> groups)
      : m_(length(rows)), first_partner_(m_) {
    std::vector<Index> order = first_numbers(m_);
    sort_by(order, cameras);
    sort_by(order, groups);
    rows_ = at_places(rows, order);
    identities_ = at_places(identities, order);
    cameras_ = at_places(cameras, order);
    groups_ = at_places(groups, order);
    for (Index i = m_ - 1; i >= 0; --i) {
      const bool last_of_camera =
          cameras_.empty() || i + 1 == group_end(i) || cameras_[i] != cameras_[i + 1];
      first_partner_[i] = last_of_camera ? i + 1 : first_partner_[i + 1];
    }
    const Groups people = within_groups(identities_);
    n_same_ = people.n_pairs();
    Index n_pairs = groups_.empty() ? m_ * (m_ - 1) / 2 : by_group().n_pairs();
    if (!cameras_.empty()) {
      const Groups views = within_groups(cameras_);
      n_same_ -= people.split_by(views).n_pairs();
      n_pairs -= views.n_pairs();
    }
    n_different_ = n_pairs - n_same_;
  }

  bool is_listed() const override { return false; }
  bool contains(Index key) const override {
    return key >= 0 && key < m_ * m_ && key % m_ >= first_partner_[key / m_] &&
           key % m_ < group_end(key / m_);
  }
  IndexPair pair(Index key) const override { return {key / m_, key % m_}; }
  double label(Index key) const override {
    return identities_[key / m_] == identities_[key % m_] ? 1 : -1;
  }
  Vec multiplicity() const override { return Vec::Ones(m_); }

  void require_same() const override {
    if (n_same_ > 0) return;
    require(m_ > 1, "X has only 1 sample, so there is no pair");
    require(within_groups(identities_).n_pairs() > 0,
            "no identity in y has two samples, so no pair is the same");
    require(size() > 0,
            "all samples come from one camera, so there is no cross-camera pair: ", "omit cameras");
    fail("no identity is seen by two cameras, so no cross-camera pair is the same: omit cameras");
  }
  void require_different() const override {
    require(n_different_ > 0, "y has only one identity, so no pair is different");
  }

  double sweep(const PairForm& form, const Visitor& visit, Neighbours* neighbours,
               Precision precision, const Execution& execution) const override {
    if (neighbours) {
      neighbours->degree.setZero(m_);
      neighbours->sums.setZero(m_, form.right.cols());
    }
    if (precision == Precision::kDouble) {
      return sweep_in<double>({form.left, form.right, form.self, visit, neighbours}, execution);
    }
    const Dense<float> left = parallel_cast<float>(form.left, execution),
                       right = parallel_cast<float>(form.right, execution);
    return sweep_in<float>({left, right, form.self, visit, neighbours}, execution);
  }

 private:
  template <class T>
  struct Job {
    const Dense<T>&left, &right;
    const Vec& self;
    const Visitor& visit;
    Neighbours* neighbours;
  };

  Index group_end(Index i) const {
    if (groups_.empty()) return m_;
    return std::upper_bound(groups_.begin(), groups_.end(), groups_[i]) - groups_.begin();
  }

  template <class T>
  double sweep_in(const Job<T>& job, const Execution& execution) const {
    const Index n_rows =
        std::lower_bound(first_partner_.begin(), first_partner_.end(), m_) - first_partner_.begin();
    const Blocks blocks(n_rows, std::clamp<Index>(n_rows / 48, 80, 256));
    double total = 0;
    for (Index first = 0; first < blocks.count(); first += kWave) {
      const Index count = std::min(kWave, blocks.count() - first);
      Vec totals(count);
      Mat degrees = Mat::Zero(count, job.neighbours ? m_ : 0);
      parallel_for(count, execution, [&](Index b, int worker) {
        const Execution polled = worker == 0 ? execution : serial();
        totals[b] = sweep_rows(job, blocks[first + b], degrees.row(b).data(), worker, polled);
      });
      total += totals.sum();
      for (Index b = 0; job.neighbours && b < count; ++b) {
        job.neighbours->degree += degrees.row(b).transpose();
      }
    }
    return total;
  }

  // Two products for each tile: one for the values, one for the weighted sums.
  template <class T>
  double sweep_rows(const Job<T>& job, Range rows, double* degrees, int worker,
                    const Execution& execution) const {
    Dense<T> storage(rows.count, kTileColumns);
    Dense<T> sums = Dense<T>::Zero(job.neighbours ? rows.count : 0, job.right.cols());
    double values[kTileColumns], labels[kTileColumns], total = 0;
    const Index end = group_end(rows.end() - 1);
    for (Index first = first_partner_[rows.first]; first < end; first += kTileColumns) {
      poll(execution);
      const Index width = std::min(kTileColumns, end - first);
      const auto partners = job.right.middleRows(first, width);
      auto tile = storage.leftCols(width);
      gemm<T>(Layout::kABt, job.left.middleRows(rows.first, rows.count), partners, tile);
      for (Index i = rows.first; i < rows.end(); ++i) {
        T* row = tile.row(i - rows.first).data();
        const Index skip = std::clamp<Index>(first_partner_[i] - first, 0, width);
        const Index j = first + skip, n = std::clamp<Index>(group_end(i) - j, 0, width - skip);
        std::fill_n(row, skip, T{0});
        std::fill(row + skip + n, row + width, T{0});
        if (n == 0) continue;
        add_offsets(row + skip, &job.self[j], job.self[i], kInfinity, values, n);
        match_labels(&identities_[j], identities_[i], labels, n);
        total += job.visit({values, labels, n, i * m_ + j, worker});
        if (job.neighbours) degrees[i] += store_weights(values, degrees + j, row + skip, n);
      }
      if (job.neighbours) gemm<T>(Layout::kAB, tile, partners, sums, 1, 1);
    }
    if (job.neighbours) {
      job.neighbours->sums.middleRows(rows.first, rows.count) = sums.template cast<double>();
    }
    return total;
  }

  Index m_;
  std::vector<Index> first_partner_;
};

}  // namespace

Groups PairSet::by_group() const {
  return groups_.empty() ? Groups{std::vector<Index>(rows_.size()), {length(rows_)}}
                         : Groups::by(groups_);
}

Groups PairSet::within_groups(Span<const Index> labels) const {
  if (labels.empty()) return Groups::by(first_numbers(length(rows_)));
  return groups_.empty() ? Groups::by(labels) : by_group().split_by(Groups::by(labels));
}

std::unique_ptr<PairSet> all_pairs(Span<const Index> identities, Span<const Index> cameras) {
  return all_pairs(first_numbers(identities.size()), identities, cameras, {});
}

std::unique_ptr<PairSet> all_pairs(const std::vector<Index>& rows, Span<const Index> identities,
                                   Span<const Index> cameras, Span<const Index> groups) {
  return std::make_unique<AllPairs>(rows, identities, cameras, groups);
}

}  // namespace pvcore
