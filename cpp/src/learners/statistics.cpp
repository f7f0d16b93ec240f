// Over all pairs among n samples with the scatter S, (x - y)(x - y)' adds up to n S. So two parts,
// of n_a and n_b samples whose means differ by g, merge as
//
//   S = S_a + S_b + n_a n_b / (n_a + n_b) g g'          (Chan, Golub and LeVeque, 1979)
//   pairs across the parts = n_b S_a + n_a S_b + n_a n_b g g'.
//
// Those are all different pairs, except within a camera. A camera of N samples in all has N times
// its scatter to take off, and that scatter merges as S does. Each part takes off its share at
// once, and each merge its g g', so that a camera needs only a mean, and no matrix of its own.
#include "learners/statistics.hpp"

#include "base/checks.hpp"
#include "linalg/outer_products.hpp"
#include "pairs/groups.hpp"
#include "pairs/hold_out.hpp"

namespace pvcore {
namespace {

Eigen::Map<Mat> writable(Matrix& matrix) { return {matrix.data(), matrix.rows(), matrix.cols()}; }

SufficientStatistics own_statistics(const Dataset& data, const CentredSamples& samples,
                                    const std::vector<Moment>& wanted, const Execution& execution) {
  const PairSet& pairs = data.pairs();
  SufficientStatistics out;
  out.n_samples = pairs.multiplicity().sum();
  if (!pairs.is_listed()) out.n_people = static_cast<double>(n_people_with_same_pair(data));
  out.n_same = static_cast<double>(pairs.n_same());
  out.n_different = static_cast<double>(pairs.n_different());
  out.mean = to_vector(samples.mean());
  if (wanted.empty()) return out;
  std::vector<Mat> sums = scatter_sums(pairs, samples, wanted, execution);
  for (Index k = 0; k < length(wanted); ++k) {
    Matrix& sum = wanted[k] == Moment::kScatter ? out.scatter
                  : wanted[k] == Moment::kSame  ? out.same
                                                : out.different;
    sum = to_matrix(Mat(std::move(sums[k])));
  }
  return out;
}

// Takes off the part's share of the pairs that its cameras have with other parts.
void open_cameras(SufficientStatistics& out, const PairSet& pairs, const CentredSamples& samples,
                  const std::map<Index, Index>& camera_sizes, const Execution& execution) {
  const Groups cameras = Groups::by(pairs.cameras());
  const Members members(cameras);
  Mat means = Mat::Zero(cameras.count(), samples.cols());
  Mat n_elsewhere = Mat::Zero(samples.rows(), 1);
  for (Index c = 0; c < cameras.count(); ++c) {
    const Span<const Index> own = members[c];
    const auto found = camera_sizes.find(pairs.cameras()[own[0]]);
    if (found == camera_sizes.end() || found->second == own.size()) continue;
    require(found->second > own.size(), "camera_sizes gives camera ", found->first, " only ",
            found->second, " samples, but one part has ", own.size());
    const auto seen = static_cast<double>(own.size()), all = static_cast<double>(found->second);
    for (const Index i : own) {
      samples.add_row(i, 1 / seen, means.row(c).data());
      n_elsewhere(i, 0) = all - seen;
    }
    out.n_different -= seen * (all - seen) / 2;
    out.open_cameras[found->first] = {seen, all, to_vector(means.row(c) + samples.mean())};
  }
  if (out.open_cameras.empty()) return;
  const auto deviation = [&](Index i, double* x) {
    samples.copy_row(i, x);
    add_scaled(-1.0, means.row(cameras.of[i]).data(), x, samples.cols());
  };
  writable(out.different) -=
      sum_outer_products({samples.rows(), samples.cols(), deviation}, n_elsewhere, execution)[0];
}

// Moves `mean` to that of both sets of samples. Returns the v whose v v' their scatter gains.
RowVec merge_means(std::vector<double>& mean, double n, const std::vector<double>& other,
                   double n_other) {
  const RowVec gap = view(other) - view(mean);
  add_scaled(n_other / (n + n_other), gap.data(), mean.data(), gap.size());
  return std::sqrt(n * n_other / (n + n_other)) * gap;
}

void merge_cameras(SufficientStatistics& first, const SufficientStatistics& second,
                   const Execution& execution) {
  std::vector<RowVec> gaps;
  for (const auto& [label, other] : second.open_cameras) {
    const auto [place, is_new] = first.open_cameras.emplace(label, other);
    if (is_new) continue;
    auto& camera = place->second;
    gaps.push_back(std::sqrt(camera.n_samples) *
                   merge_means(camera.mean, camera.n_seen, other.mean, other.n_seen));
    camera.n_seen += other.n_seen;
    if (camera.n_seen == camera.n_samples) first.open_cameras.erase(place);
  }
  const Index width = length(first.mean);
  const auto gap = [&](Index c, double* out) { std::copy_n(gaps[c].data(), width, out); };
  writable(first.different) -= sum_outer_products({length(gaps), width, gap}, execution);
}

void check_shapes(const SufficientStatistics& statistics, Index width) {
  bool fits = length(statistics.mean) == width;
  for (const Matrix* sum : {&statistics.scatter, &statistics.same, &statistics.different}) {
    fits &= sum->rows() == width && sum->cols() == width;
  }
  for (const auto& camera : statistics.open_cameras) fits &= length(camera.second.mean) == width;
  require(fits, "the statistics are not those of ", width, " features");
}

}  // namespace

SufficientStatistics statistics_of(const Dataset& part, const FeatureMap& map,
                                   const std::map<Index, Index>& camera_sizes,
                                   const Execution& execution) {
  const PairSet& pairs = part.pairs();
  require(!pairs.is_listed() && pairs.groups().empty(),
          "a part must have identities, and all its pairs");
  // Scaling to unit length needs no copy of the samples.
  const bool unit_length = !map.empty() && std::holds_alternative<UnitLength>(map.back());
  const FeatureMap front = compose({}, FeatureMap(map.begin(), map.end() - unit_length), execution);
  Mat features;
  if (!front.empty()) {
    features.resize(part.samples().rows(), output_width(front, part.samples().cols()));
    transform(front, part.samples(), {features.data(), features.size()}, execution);
  }
  const CentredSamples samples(pairs, front.empty() ? part.samples() : Samples(features), execution,
                               unit_length);
  SufficientStatistics out = own_statistics(
      part, samples, {Moment::kScatter, Moment::kSame, Moment::kDifferent}, execution);
  if (!camera_sizes.empty()) open_cameras(out, pairs, samples, camera_sizes, execution);
  return out;
}

SufficientStatistics merge(SufficientStatistics first, const SufficientStatistics& second,
                           const Execution& execution) {
  if (first.n_samples == 0) return second;
  if (second.n_samples == 0) return first;
  check_shapes(first, length(first.mean));
  check_shapes(second, length(first.mean));
  const double n_first = first.n_samples, n_second = second.n_samples;
  const RowVec gap = merge_means(first.mean, n_first, second.mean, n_second);
  const Mat between = gap.transpose() * gap;
  writable(first.different) += view(second.different) + n_second * view(first.scatter) +
                               n_first * view(second.scatter) + (n_first + n_second) * between;
  writable(first.scatter) += view(second.scatter) + between;
  writable(first.same) += view(second.same);
  merge_cameras(first, second, execution);
  first.n_samples += n_second;
  first.n_people += second.n_people;
  first.n_same += second.n_same;
  first.n_different += second.n_different + n_first * n_second;
  return first;
}

Population mapped_population(Population population, FeatureMap map) {
  if (!population) return {};
  return [population = std::move(population), map = std::move(map)](const FeatureMap& next) {
    FeatureMap both = map;
    both.insert(both.end(), next.begin(), next.end());
    return population(both);
  };
}

SufficientStatistics statistics_to_fit(const Dataset& data, const std::vector<Moment>& wanted,
                                       bool unit_length, const Execution& execution) {
  if (!data.population()) {
    const CentredSamples samples(data.pairs(), data.samples(), execution, unit_length);
    return own_statistics(data, samples, wanted, execution);
  }
  SufficientStatistics out = data.population()(FeatureMap(unit_length, UnitLength{}));
  check_shapes(out, data.samples().cols());
  require(out.open_cameras.empty(),
          "the population has fewer samples of a camera than camera_sizes says: merge every part");
  return out;
}

}  // namespace pvcore
