// A score is linear in each sample's encoding, so the mean score between two groups is the score of
// their mean encodings. A round scans for each group's best links, by matrix products, and then
// joins along them, best first. Rounds go on until no link is left. Unless a group has more links
// than are kept, the order of joining is exactly that of average linkage.
#include "grouping/linkage.hpp"

#include <cmath>
#include <queue>
#include <unordered_map>
#include <unordered_set>

#include "base/checks.hpp"
#include "base/top_k.hpp"
#include "linalg/blas.hpp"
#include "model/batches.hpp"

namespace pvcore {
namespace {

constexpr Index kLinks = 32;  // kept for each group in a round: 768 bytes
constexpr Index kBandRows = 512, kTileColumns = 512;
constexpr double kFloatFactor = 1e16;  // no sum of products of such values overflows a float

struct Link {
  double score;
  Index first, second;

  /// The queue's top is the highest score, and then the earliest groups.
  bool operator<(const Link& other) const {
    return std::tie(score, other.first, other.second) < std::tie(other.score, first, second);
  }
};

template <class Values>
Dense<float> rounded(const Values& values) {
  require((values.array().abs() <= kFloatFactor).all(),
          "the features are too large to be grouped in single precision: scale them down");
  return values.template cast<float>();
}

// Groups 0 to n - 1 are the samples. A join makes a new group, which takes a row of one of its
// parts.
class Linkage {
 public:
  Linkage(const Model& model, const Source& source, Span<const Index> rows,
          const std::vector<double>& cuts, Partition& partition, const Execution& execution)
      : encoder_(model), rows_(rows), cuts_(cuts), partition_(partition), execution_(execution) {
    const Index n = rows.size();
    z_.resize(n, encoder_.width());
    groups_.resize(n);
    const RowVec origin = origin_among(encoder_, source, n, rows_in(rows));
    const auto store = [&](Range range, const PairForm& block, int) {
      z_.middleRows(range.first, range.count) = rounded(block.right);
      for (Index i = range.first; i < range.end(); ++i)
        groups_[i] = {i, i, 1, block.self[i - range.first]};
    };
    for_each_block(encoder_, source, encoder_.blocks(n), rows_in(rows), {false, &origin}, execution,
                   store);
  }

  void run(Span<const Index> starts) {
    std::unordered_map<Index, Index> first_of;
    for (Index i = 0; i < starts.size(); ++i) {
      const Index first = first_of.emplace(starts[i], i).first->second;
      if (first != i) merge(root(first), i);
    }
    for (Group& group : groups_) group.settled = partition_.has_number(rows_[group.row]);
    for (std::vector<Link> links = scan(); !links.empty(); links = scan()) join(std::move(links));
  }

 private:
  struct Group {
    Index parent, row, size;
    double self;
    bool settled = false;  // It has no link to any other settled group.
  };
  // Of a group that was made in this round.
  struct Fresh {
    Dense<float> left;
    std::unordered_set<Index> scored = {};
  };

  Index root(Index g) {
    while (groups_[g].parent != g) g = groups_[g].parent = groups_[groups_[g].parent].parent;
    return g;
  }

  double cut(Index a, Index b) const {
    return cuts_[std::min((4 * a * b + a + b) / (2 * (a + b)), length(cuts_)) - 1];
  }

  bool may_join(const Group& x, const Group& y) const {
    return partition_.may_join(rows_[x.row], rows_[y.row]);
  }

  Dense<float> z_of(Span<const Index> groups) const {
    Dense<float> z(groups.size(), z_.cols());
    for (Index i = 0; i < z.rows(); ++i) z.row(i) = z_.row(groups_[groups[i]].row);
    return z;
  }

  Dense<float> left_of(Span<const Index> groups) const {
    Mat left(groups.size(), z_.cols());
    encoder_.fill_left(z_of(groups).cast<double>(), left);
    return rounded(left);
  }

  // Each unsettled group against all that follow it, of which the settled ones come last.
  std::vector<Link> scan() {
    auto order = numbers_where(length(groups_), [&](Index g) { return groups_[g].parent == g; });
    const auto is_open = [&](Index g) { return !groups_[g].settled; };
    const Index n_open = std::stable_partition(order.begin(), order.end(), is_open) - order.begin();
    std::vector<std::vector<Ranked>> best(n_open);
    parallel_blocks(n_open, kBandRows, execution_,
                    [&](Range band, int) { scan_band(order, band, &best[band.first]); });
    std::vector<Link> links;
    for (Index i = 0; i < n_open; ++i) {
      for (const Ranked& other : best[i]) links.push_back({other.value, order[i], other.key});
      groups_[order[i]].settled = best[i].empty();
    }
    return links;
  }

  void scan_band(const std::vector<Index>& order, Range band, std::vector<Ranked>* out) const {
    const Dense<float> left = left_of({&order[band.first], band.count});
    std::vector<TopK> best(band.count, TopK(kLinks));
    Dense<float> products;
    for (Index first = band.first; first < length(order); first += kTileColumns) {
      const Span<const Index> others(&order[first], std::min(kTileColumns, length(order) - first));
      products.resize(band.count, others.size());
      gemm<float>(Layout::kABt, left, z_of(others), products);
      float selves[kTileColumns];
      Index largest = 1;
      for (Index j = 0; j < others.size(); ++j) {
        selves[j] = static_cast<float>(groups_[others[j]].self);
        largest = std::max(largest, groups_[others[j]].size);
      }
      for (Index i = 0; i < band.count; ++i) {
        const Group& own = groups_[order[band.first + i]];
        const float* row = products.row(i).data();
        const double offset = own.self + encoder_.bias(), least = cut(own.size, largest);
        for (Index j = std::max<Index>(0, band.first + i + 1 - first); j < others.size(); ++j) {
          const auto needed = static_cast<float>(std::max(least, best[i].cutoff()) - offset);
          j += first_reaching(row + j, selves + j, needed, others.size() - j);
          if (j == others.size()) break;
          const Group& other = groups_[others[j]];
          const double score = encoder_.finish(own.self + other.self + row[j]);
          if (score > cut(own.size, other.size) && may_join(own, other)) {
            best[i].offer(score, others[j]);
          }
        }
      }
    }
    for (Index i = 0; i < band.count; ++i) out[i] = best[i].sorted();
  }

  // A joined group scores no higher against a third than the better of its parts did. So a link
  // whose ends have changed needs its new score only once it comes to the top.
  void join(std::vector<Link> links) {
    std::priority_queue<Link> queue({}, std::move(links));
    std::unordered_map<Index, Fresh> fresh;
    while (!queue.empty()) {
      if (queue.size() % kBandRows == 0) poll(execution_);
      const Link link = queue.top();
      queue.pop();
      const Index a = root(link.first), b = root(link.second);
      if (a == b || !may_join(groups_[a], groups_[b])) continue;
      if (a == link.first && b == link.second) {
        merge(a, b);
        fresh.erase(a);
        fresh.erase(b);
      } else {
        const Index older = std::min(a, b), newer = std::max(a, b);
        Fresh& known = fresh[newer];
        if (!known.scored.insert(older).second) continue;
        if (known.left.size() == 0) known.left = left_of({&newer, 1});
        const Group &x = groups_[newer], &y = groups_[older];
        const double score =
            encoder_.finish(x.self + y.self + known.left.row(0).dot(z_.row(y.row)));
        if (score > cut(x.size, y.size)) queue.push({score, older, newer});
      }
    }
  }

  void merge(Index a, Index b) {
    const Group x = groups_[a], y = groups_[b];
    partition_.join(rows_[x.row], rows_[y.row]);
    const double share = static_cast<double>(y.size) / static_cast<double>(x.size + y.size);
    z_.row(x.row) += static_cast<float>(share) * (z_.row(y.row) - z_.row(x.row));
    const Index joined = groups_[a].parent = groups_[b].parent = length(groups_);
    groups_.push_back({joined, x.row, x.size + y.size, x.self + share * (y.self - x.self)});
  }

  const Encoder encoder_;
  const Span<const Index> rows_;
  const std::vector<double>& cuts_;
  Partition& partition_;
  const Execution& execution_;
  Dense<float> z_;  // each group's mean, about an origin
  std::vector<Group> groups_;
};

}  // namespace

void link_groups(const Model& model, Samples samples, Span<const Index> rows,
                 Span<const Index> starts, const std::vector<double>& cuts, Partition& partition,
                 const Execution& execution) {
  Linkage(model, {samples, "X"}, rows, cuts, partition, execution).run(starts);
}

}  // namespace pvcore
