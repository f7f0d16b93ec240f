// Grouping and fitting without labels. The Python tests hold their fuller oracles.
#include "pvcore/verifier.hpp"
#include "support/testing.hpp"

namespace {

// Sample i shows person i % n_people. The values are the same on every platform.
Matrix album_of(Index n_people, Index n_each) {
  std::uint64_t state = 1;
  const auto next = [&] {
    state = state * 6364136223846793005u + 1442695040888963407u;
    return static_cast<double>(state >> 40) / (1 << 23) - 1;
  };
  Matrix looks(n_people, 48), samples(n_people * n_each, 48);
  std::generate_n(looks.data(), n_people * 48, next);
  for (Index i = 0; i < samples.rows(); ++i) {
    for (Index k = 0; k < 48; ++k) samples(i, k) = looks(i % n_people, k) + 0.5 * next();
  }
  return samples;
}

}  // namespace

TEST_CASE("a collection is learned from, grouped and corrected without labels") {
  const Matrix samples = album_of(40, 4);
  const VerifierResult fit = fit_verifier(Samples(samples), Span<const Index>(), {}, on_threads(3));
  CHECK(fit.report.members[0].first == "PLDA");
  CHECK(!fit.report.expected_tar);
  std::vector<Index> people(160);
  for (Index i = 0; i < 160; ++i) people[i] = i % 40;
  CHECK(cluster(fit.model, samples) == people);

  std::vector<Index> earlier = people, expected = people;
  std::fill(earlier.begin() + 100, earlier.end(), -1);
  std::replace(expected.begin(), expected.end(), 7, 2);
  const std::vector<IndexPair> pair{{2, 47}};
  CHECK(cluster(fit.model, samples, KnownGroups{earlier, pair}) == expected);
  CHECK_REFUSED("contradict", cluster(fit.model, samples, KnownGroups{earlier, pair, pair}));
}

TEST_CASE("one sample gives the cosine, no threshold and one group") {
  const Matrix sample = album_of(1, 1);
  const Model model = fit_verifier(Samples(sample), Span<const Index>()).model;
  CHECK(!model.accepts(1));
  CHECK(cluster(model, sample) == std::vector<Index>{0});
}
