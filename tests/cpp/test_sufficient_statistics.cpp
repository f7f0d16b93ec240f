#include "pvcore/sufficient_statistics.hpp"
#include "support/testing.hpp"

namespace {

constexpr Index kPerPerson = 5;

// Parts of 1, 3, 9 and so on people. Three cameras see everybody.
struct Divided {
  explicit Divided(Index n_people) : people(n_people, kPerPerson, 8, 0) {
    people.rescale(1, 1e3);
    for (Index i = 0; i < people.samples.rows(); ++i) ++camera_sizes[people.cameras[i] = i % 3];
  }

  Dataset part(Index first, Index count) const {
    return Dataset::from_identities(Samples(people.samples).middle_rows(first, count),
                                    {people.identities.data() + first, count},
                                    {people.cameras.data() + first, count});
  }

  SufficientStatistics operator()(const FeatureMap& map) const {
    SufficientStatistics merged;
    const Index n = people.samples.rows();
    for (Index first = 0, count = kPerPerson; first < n; first += count, count *= 3) {
      merged =
          merge(merged, statistics_of(part(first, std::min(count, n - first)), map, camera_sizes));
    }
    return merged;
  }

  People people;
  std::map<Index, Index> camera_sizes;
};

}  // namespace

TEST_CASE("merged statistics are the sums over the pairs across cameras") {
  const Divided divided(20);
  const People& people = divided.people;
  Matrix sums[2] = {{8, 8}, {8, 8}};
  double counts[2] = {0, 0};
  for (const auto [x, y] : people.index) {
    if (people.cameras[x] == people.cameras[y]) continue;
    const bool same = people.identities[x] == people.identities[y];
    ++counts[same];
    for (Index k = 0; k < 64; ++k) {
      sums[same].data()[k] += (people.samples(x, k / 8) - people.samples(y, k / 8)) *
                              (people.samples(x, k % 8) - people.samples(y, k % 8));
    }
  }
  const SufficientStatistics merged = divided({});
  CHECK(merged.n_people == 20);
  CHECK(merged.n_different == counts[0]);
  CHECK(merged.n_same == counts[1]);
  CHECK(merged.open_cameras.empty());
  CHECK(mismatch(values_of(merged.different), values_of(sums[0])) < 1e-9);
  CHECK(mismatch(values_of(merged.same), values_of(sums[1])) < 1e-9);
}

TEST_CASE("a sample that stands for a population gives the population's model") {
  const Divided divided(40);
  const Samples samples = divided.people.samples;
  const Dataset whole = divided.part(0, samples.rows()), sample = divided.part(0, 10);
  const auto scores = [&](const Dataset& data) {
    return all_scores(fit_plda(data, 0.1).after(fit_whitener(data), 8), samples, samples);
  };
  CHECK(mismatch(scores(sample.standing_for(divided)), scores(whole)) < 1e-6);
  CHECK(mismatch(scores(sample), scores(whole)) > 1e-2);

  const Population one_part = [&](const FeatureMap& map) {
    return statistics_of(sample, map, divided.camera_sizes);
  };
  CHECK_REFUSED("merge every part", fit_plda(sample.standing_for(one_part)));
  CHECK_REFUSED("8 features",
                fit_plda(sample.standing_for(mapped_population(divided, {Columns{0, 3}}))));
}
