#include "support/testing.hpp"

TEST_CASE("pair_gram follows its formula for every base kernel") {
  const Matrix samples = full_model_samples(30, 0);
  std::vector<IndexPair> index;
  for (Index i = 0; i < 37; ++i) index.push_back({i % 30, i * 7 % 30});
  const Pairs pairs{samples, index}, copy = pairs;
  const auto row = [&](Index i) { return values_of(Samples(samples).row(i)); };

  for (const auto type :
       {KernelType::kLinear, KernelType::kRbf, KernelType::kPoly, KernelType::kChi2}) {
    const Kernel kernel{type, 0.3, 2, 0.5};
    const auto k = [&](Index i, Index j) { return plain_kernel(kernel, row(i), row(j)); };
    Values expected;
    for (const auto [x, y] : index) {
      for (const auto [u, v] : index) {
        const double straight = k(x, u) + k(y, v), crossed = k(x, v) + k(y, u);
        const double s = straight + crossed, t = straight - crossed;
        expected.push_back((s * s + t * t) / 8 + s);
      }
    }
    Values triangle(expected.size()), whole(expected.size());
    std::vector<float> single(expected.size());
    pair_gram<double>(pairs, pairs, kernel, triangle);
    pair_gram<double>(pairs, copy, kernel, whole);
    pair_gram<float>(pairs, pairs, kernel, single);
    CHECK(mismatch(triangle, expected) < 1e-12);
    CHECK(mismatch(whole, expected) < 1e-12);
    CHECK(mismatch({single.begin(), single.end()}, expected) < 1e-5);
  }
}

TEST_CASE("pair_gram refuses bad input") {
  const Matrix narrow = pattern(4, 2, 0), wide = pattern(4, 3, 0);
  const std::vector<IndexPair> index{{0, 1}, {2, 3}};
  const Pairs pairs{wide, index};
  Values out(4), too_small(3);
  CHECK_REFUSED("features", pair_gram<double>(pairs, {narrow, index}, {}, out));
  CHECK_REFUSED("out has", pair_gram<double>(pairs, pairs, {}, too_small));
  CHECK_REFUSED("gamma", pair_gram<double>(pairs, pairs, {KernelType::kRbf, -1}, out));
  CHECK_REFUSED("negative", pair_gram<double>(pairs, pairs, {KernelType::kChi2}, out));
}
