#include "pairs/scatter.hpp"

#include "linalg/outer_products.hpp"
#include "linalg/products.hpp"
#include "pairs/groups.hpp"

namespace pvcore {
namespace {

// Samples are read out of order, so each is asked for this many turns early.
constexpr Index kReadAhead = 4;

// Over the pairs within a group of n samples whose sum is s, (x - y)(x - y)' adds up to
// n sum(x x') - s s'. S+ and S- are signed sums of that over the groups of four partitions:
//   same pairs      = those of a person - those of a person in one camera
//   different pairs = all - those in one camera - same pairs
// A set that pairs samples only within its own groups splits each partition by those.
struct Partition {
  Groups groups;
  RowVec weights;  ///< Of a pair within a group, in each wanted moment.

  /// The n of sample i. A group of one has no pair, and is left out.
  Index size_at(Index i) const { return groups.size_at(i) > 1 ? groups.size_at(i) : 0; }
};

// The sum of s s'.
Mat products_of_sums(const Groups& groups, const CentredSamples& samples,
                     const Execution& execution) {
  const Members members(groups);
  const auto with_pairs =
      numbers_where(groups.count(), [&](Index g) { return groups.sizes[g] > 1; });
  const auto sum_of_group = [&](Index g, double* out) {
    std::fill_n(out, samples.cols(), 0.0);
    const Span<const Index> own = members[with_pairs[g]];
    for (Index k = 0; k < own.size(); ++k) {
      if (k + kReadAhead < own.size()) samples.prefetch(own[k + kReadAhead]);
      samples.add_row(own[k], 1, out);
    }
  };
  return sum_outer_products(
      {length(with_pairs), samples.cols(), sum_of_group, samples.rows() / groups.count()},
      execution);
}

// For each moment, the sum of x x' times `everybody` plus the partitions' weights times their n.
std::vector<Mat> products_of_samples(const RowVec& everybody,
                                     const std::vector<Partition>& partitions,
                                     const CentredSamples& samples, const Execution& execution) {
  const Index m = samples.rows();
  Groups equal_weights{std::vector<Index>(m), {m}};
  for (const Partition& partition : partitions) {
    std::vector<Index> sizes(m);
    for (Index i = 0; i < m; ++i) sizes[i] = partition.size_at(i);
    equal_weights = Groups::by(sizes).split_by(equal_weights);
  }
  const Members members(equal_weights);
  Mat weights(m, everybody.size());
  for (Index group = 0, row = 0; group < equal_weights.count(); ++group) {
    RowVec weight = everybody;
    for (const Partition& partition : partitions) {
      weight += static_cast<double>(partition.size_at(members[group][0])) * partition.weights;
    }
    weights.middleRows(row, members[group].size()).rowwise() = weight;
    row += members[group].size();
  }
  const auto sample = [&](Index i, double* out) {
    if (i + kReadAhead < m) samples.prefetch(members.all()[i + kReadAhead]);
    samples.copy_row(members.all()[i], out);
  };
  return sum_outer_products({m, samples.cols(), sample}, weights, execution);
}

std::vector<Mat> moments_by_identity(const PairSet& pairs, const CentredSamples& samples,
                                     const std::vector<Moment>& wanted,
                                     const Execution& execution) {
  const auto only = [&](Moment moment) {
    RowVec weights(length(wanted));
    for (Index k = 0; k < weights.size(); ++k) weights[k] = wanted[k] == moment;
    return weights;
  };
  const RowVec different = only(Moment::kDifferent), same = only(Moment::kSame) - different;

  std::vector<Partition> partitions;
  RowVec everybody = only(Moment::kScatter);
  if (pairs.groups().empty()) {
    // All the samples need no partition: they are centred, so their s is zero.
    everybody += static_cast<double>(samples.rows()) * different;
  } else {
    partitions.push_back({pairs.by_group(), different});
  }
  if (!same.isZero(0)) {
    Groups people = pairs.within_groups(pairs.identities());
    if (!pairs.cameras().empty()) {
      Groups cameras = pairs.within_groups(pairs.cameras());
      partitions.push_back({people.split_by(cameras), -same});
      if (!different.isZero(0)) partitions.push_back({std::move(cameras), -different});
    }
    partitions.push_back({std::move(people), same});
  }
  std::vector<Mat> moments = products_of_samples(everybody, partitions, samples, execution);
  for (const Partition& partition : partitions) {
    if (partition.groups.n_pairs() == 0) continue;
    const Mat products = products_of_sums(partition.groups, samples, execution);
    for (Index k = 0; k < length(wanted); ++k) moments[k] -= partition.weights[k] * products;
  }
  return moments;
}

// The sum of (x - y)(x - y)' as X' Laplacian X, whose products do not grow with the pairs. `ends`
// holds the two samples of each pair in turn.
Mat laplacian_scatter(const std::vector<Index>& ends, const CentredSamples& samples,
                      const Execution& execution) {
  constexpr Index kChunk = 2048;  // samples
  const Index d = samples.cols();
  const Groups by_sample = Groups::by(ends);
  const Members ends_of(by_sample);
  const Index share = items_per_task(d * length(ends) / by_sample.count());
  const Blocks chunks(by_sample.count(), kChunk);
  Mat sum = Mat::Zero(d, d), x(chunks.max_size(), d), laplacian_x(chunks.max_size(), d);
  for (Index c = 0; c < chunks.count(); ++c) {
    const Range chunk = chunks[c];
    parallel_each(chunk.count, share, execution, [&](Index i) {
      const Span<const Index> own = ends_of[chunk.first + i];
      samples.copy_row(ends[own[0]], x.row(i).data());
      laplacian_x.row(i) = static_cast<double>(own.size()) * x.row(i);
      for (const Index end : own) samples.add_row(ends[end ^ 1], -1, laplacian_x.row(i).data());
    });
    // Only the total is symmetric, but its upper triangle is the sum of the chunks' upper ones.
    sum += multiply_symmetric(Layout::kAtB, x.topRows(chunk.count),
                              laplacian_x.topRows(chunk.count), execution);
  }
  return sum;
}

Mat moment_of_list(const PairSet& pairs, const CentredSamples& samples, Moment moment,
                   const Execution& execution) {
  if (moment == Moment::kScatter) {
    const auto sample = [&](Index i, double* out) { samples.copy_row(i, out); };
    return std::move(sum_outer_products({samples.rows(), samples.cols(), sample},
                                        pairs.multiplicity(), execution)[0]);
  }
  std::vector<Index> ends;
  for (Index key = 0; key < pairs.size(); ++key) {
    if ((pairs.label(key) > 0) != (moment == Moment::kSame)) continue;
    const auto [i, j] = pairs.pair(key);
    ends.insert(ends.end(), {i, j});
  }
  const Index count = length(ends) / 2;
  const auto difference = [&](Index pair, double* out) {
    samples.copy_row(ends[2 * pair], out);
    samples.add_row(ends[2 * pair + 1], -1, out);
  };
  return count <= samples.rows()
             ? sum_outer_products({count, samples.cols(), difference, 2}, execution)
             : laplacian_scatter(ends, samples, execution);
}

}  // namespace

std::vector<Mat> scatter_sums(const PairSet& pairs, const CentredSamples& samples,
                              const std::vector<Moment>& wanted, const Execution& execution) {
  if (!pairs.is_listed()) return moments_by_identity(pairs, samples, wanted, execution);
  std::vector<Mat> moments;
  for (const Moment moment : wanted) {
    moments.push_back(moment_of_list(pairs, samples, moment, execution));
  }
  return moments;
}

}  // namespace pvcore
