#include "pvcore/folds.hpp"

#include <map>
#include <random>
#include <set>

#include "base/checks.hpp"
#include "base/lists.hpp"
#include "linalg/dense.hpp"
#include "pairs/groups.hpp"
#include "pairs/repeats.hpp"

namespace pvcore {
namespace {

// A connected component stays whole up to this many times a fold's share; failing that, up to one.
constexpr double kSlack = 1.5;

using Edges = std::vector<IndexPair>;

// The standard library fixes its engines, but not its distributions. Without a seed, each draw is
// the first choice.
class Random {
 public:
  explicit Random(std::optional<std::uint32_t> seed) : is_seeded(seed), engine_(seed.value_or(0)) {}

  const bool is_seeded;

  Index below(Index count) {
    if (count == 1 || !is_seeded) return 0;
    Index mask = 1, value;
    while (mask < count - 1) mask = 2 * mask + 1;
    do value = static_cast<Index>(engine_()) & mask;
    while (value >= count);
    return value;
  }
  double uniform() {
    if (!is_seeded) return 1;
    const auto high = static_cast<double>(engine_() >> 5);
    return (high * 0x1p26 + static_cast<double>(engine_() >> 6)) * 0x1p-53;
  }

 private:
  std::mt19937 engine_;
};

// A fold for each person, dealt to and fro. Those with one sample come last, so that each fold gets
// its part of the same pairs.
std::vector<Index> deal(const std::vector<Index>& counts, Index n_folds, Random& random) {
  std::vector<Index> order = first_numbers(length(counts)), folds(counts.size());
  if (random.is_seeded) {
    for (Index i = length(order) - 1; i > 0; --i) std::swap(order[i], order[random.below(i + 1)]);
  } else {
    std::stable_sort(order.begin(), order.end(),
                     [&](Index a, Index b) { return counts[a] > counts[b]; });
  }
  std::stable_partition(order.begin(), order.end(), [&](Index p) { return counts[p] != 1; });
  for (Index k = 0; k < length(order); ++k) {
    const Index turn = k % (2 * n_folds);
    folds[order[k]] = turn < n_folds ? turn : 2 * n_folds - 1 - turn;
  }
  return folds;
}

Index count_nodes(Span<const IndexPair> ends) {
  Index count = 0;
  for (const auto [a, b] : ends) {
    require(std::min(a, b) >= 0, "samples and people must be numbered from 0");
    count = std::max({count, a + 1, b + 1});
  }
  return count;
}

void check_labels(Span<const IndexPair> ends, Span<const std::uint8_t> same) {
  require(ends.size() == same.size(), "there are ", ends.size(), " pairs, but ", same.size(),
          " labels");
}

// Listed pairs as a graph, whose nodes are samples or people.
class Graph {
 public:
  Graph(const Edges& edges, Index n_nodes) : neighbours_(n_nodes) {
    for (const auto [a, b] : edges) neighbours_[a].push_back(b), neighbours_[b].push_back(a);
    for (auto& nodes : neighbours_) std::sort(nodes.begin(), nodes.end());
  }

  std::vector<Index> breadth_first(Index start, std::vector<bool>& seen) const {
    std::vector<Index> order{start};
    seen[start] = true;
    for (Index k = 0; k < length(order); ++k) {
      for (const Index node : neighbours_[order[k]]) {
        if (!seen[node]) seen[node] = true, order.push_back(node);
      }
    }
    return order;
  }

  // Each node's connected component.
  std::vector<Index> components() const {
    std::vector<Index> component(neighbours_.size());
    std::vector<bool> seen(neighbours_.size());
    for (Index start = 0, count = 0; start < length(neighbours_); ++start) {
      if (seen[start]) continue;
      for (const Index node : breadth_first(start, seen)) component[node] = count;
      ++count;
    }
    return component;
  }

 private:
  std::vector<std::vector<Index>> neighbours_;
};

// Connected components, after cutting parts of size 1 off those larger than `slack`.
std::vector<Index> pieces_of(Edges edges, const Vec& sizes, double slack, Random& random) {
  const Index n = sizes.size();
  std::vector<bool> is_cut(n);
  while (true) {
    const Graph graph(edges, n);
    const std::vector<Index> pieces = graph.components();
    std::vector<double> uncut(n);
    for (Index node = 0; node < n; ++node) uncut[pieces[node]] += is_cut[node] ? 0 : sizes[node];
    const Index largest = std::max_element(uncut.begin(), uncut.end()) - uncut.begin();
    if (uncut[largest] <= slack + 1e-9) return pieces;

    const auto members = numbers_where(n, [&](Index node) { return pieces[node] == largest; });
    // A breadth-first prefix is connected, so it keeps many more pairs than a random subset.
    std::vector<bool> seen(n);
    double total = 0;
    for (const Index node : graph.breadth_first(members[random.below(length(members))], seen)) {
      if (total > 0 && std::abs(total + sizes[node] - 1) >= std::abs(total - 1)) break;
      total += sizes[node];
      is_cut[node] = true;
    }
    drop_if(edges, [&](IndexPair edge) { return is_cut[edge.first] != is_cut[edge.second]; });
  }
}

// Divides the nodes that the pairs join among the folds.
class Division {
 public:
  Division(Span<const IndexPair> ends, Span<const std::uint8_t> same, Index n_folds)
      : ends_(ends.begin(), ends.end()), same_(same), n_folds_(n_folds) {
    degrees_.setZero(count_nodes(ends), 2);
    for (Index key = 0; key < ends.size(); ++key) {
      ++degrees_(ends[key].first, !same[key]), ++degrees_(ends[key].second, !same[key]);
    }
  }

  // The least wasteful division that tests each class in every fold, or none.
  Edges best(Random& random) const {
    for (const double slack : {kSlack, 1.0}) {
      if (Edges folds = if_complete(packed(slack, random)); !folds.empty()) return folds;
    }
    std::vector<Index> counts;
    for (const auto& row : degrees_.rowwise()) counts.push_back(static_cast<Index>(row.sum()));
    return if_complete(deal(counts, n_folds_, random));
  }

 private:
  // Large pieces first, each to the fold with the least of what it brings.
  std::vector<Index> packed(double slack, Random& random) const {
    const Vec sizes = degrees_.rowwise().sum() * static_cast<double>(n_folds_) / degrees_.sum();
    std::vector<Index> pieces = pieces_of(ends_, sizes, slack, random);
    Mat shares = Mat::Zero(*std::max_element(pieces.begin(), pieces.end()) + 1, 2);
    const RowVec totals = degrees_.colwise().sum().cwiseMax(1);
    for (Index node = 0; node < length(pieces); ++node) {
      shares.row(pieces[node]) += degrees_.row(node).cwiseQuotient(totals);
    }
    Vec jittered = shares.rowwise().sum();
    for (double& size : jittered) size *= 0.5 + 0.5 * random.uniform();
    std::vector<Index> order = first_numbers(shares.rows()), folds(shares.rows());
    std::stable_sort(order.begin(), order.end(),
                     [&](Index a, Index b) { return jittered[a] > jittered[b]; });
    Mat loads = Mat::Zero(n_folds_, 2);
    for (const Index piece : order) {
      // The small addition breaks ties toward the emptiest fold.
      const Vec costs =
          loads * (shares.row(piece).array() + 1e-6 * jittered[piece]).matrix().transpose();
      folds[piece] = std::min_element(costs.begin(), costs.end()) - costs.begin();
      loads.row(folds[piece]) += shares.row(piece);
    }
    for (Index& piece : pieces) piece = folds[piece];
    return pieces;
  }

  Edges if_complete(const std::vector<Index>& node_folds) const {
    Edges folds;
    std::set<std::pair<Index, bool>> tested;
    for (Index key = 0; key < length(ends_); ++key) {
      const IndexPair both{node_folds[ends_[key].first], node_folds[ends_[key].second]};
      folds.push_back(both);
      if (both.first == both.second) tested.insert({both.first, same_[key]});
    }
    const Index n_classes = (degrees_.colwise().sum().array() > 0).count();
    return length(tested) == n_classes * n_folds_ ? folds : Edges();
  }

  Edges ends_;
  Span<const std::uint8_t> same_;
  Index n_folds_;
  Mat degrees_;  // of each node, in same and in different pairs
};

}  // namespace

std::vector<Index> sample_folds(Span<const Index> identities, Index n_folds,
                                std::optional<std::uint32_t> seed) {
  require(n_folds >= 2, "n_splits must be at least 2, not ", n_folds);
  auto [people, counts] = Groups::by(identities);
  Random random(seed);
  const std::vector<Index> folds = deal(counts, n_folds, random);
  for (Index& person : people) person = folds[person];
  return people;
}

std::vector<IndexPair> sample_ends(const Pairs& pairs) {
  check_pairs(pairs, "X");
  const auto precedes = [&](Index a, Index b) {
    return row_precedes(pairs.samples.row(a), pairs.samples.row(b));
  };
  std::map<Index, Index, decltype(precedes)> of_values(precedes);
  Edges ends(pairs.index.begin(), pairs.index.end());
  for (const auto side : {&IndexPair::first, &IndexPair::second}) {
    std::vector<Index> of_row(pairs.samples.rows(), -1);
    for (const IndexPair& pair : ends) of_row[pair.*side] = 0;
    for (Index row = 0; row < length(of_row); ++row) {
      if (of_row[row] == 0) of_row[row] = of_values.emplace(row, length(of_values)).first->second;
    }
    for (IndexPair& pair : ends) pair.*side = of_row[pair.*side];
  }
  return ends;
}

std::vector<IndexPair> person_ends(Span<const IndexPair> samples, Span<const std::uint8_t> same) {
  check_labels(samples, same);
  Edges links, people;
  for (Index key = 0; key < same.size(); ++key) {
    if (same[key]) links.push_back(samples[key]);
  }
  const std::vector<Index> person = Graph(links, count_nodes(samples)).components();
  for (const auto [a, b] : samples) people.push_back({person[a], person[b]});
  return people;
}

std::vector<IndexPair> pair_folds(Span<const IndexPair> people, Span<const std::uint8_t> same,
                                  Index n_folds, std::optional<std::uint32_t> seed) {
  require(n_folds >= 2, "n_splits must be at least 2, not ", n_folds);
  check_labels(people, same);
  Random random(seed);
  return people.empty() ? Edges() : Division(people, same, n_folds).best(random);
}

}  // namespace pvcore
