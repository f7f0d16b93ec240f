#include "support/testing.hpp"

namespace {

Matrix whitened(const People& people, const WhitenerOptions& options) {
  const FeatureMap map = fit_whitener(people.by_identity(), options);
  Matrix out(people.samples.rows(), output_width(map, people.samples.cols()));
  transform(map, people.samples, {out.data(), out.rows() * out.cols()});
  return out;
}

}  // namespace

TEST_CASE("whitening makes a covariance a multiple of the identity") {
  const People people(15, 3, 4, 0);
  for (const Whitening whitening : {Whitening::kTotal, Whitening::kWithin}) {
    const Matrix z = whitened(people, {{}, whitening, 0, false});
    Matrix scatter(4, 4), expected(4, 4);
    for (std::size_t p = 0; p < people.index.size(); ++p) {
      if (whitening == Whitening::kWithin && !people.same[p]) continue;
      const auto [x, y] = people.index[p];
      for (Index k = 0; k < 16; ++k) {
        scatter.data()[k] += (z(x, k / 4) - z(y, k / 4)) * (z(x, k % 4) - z(y, k % 4));
      }
    }
    for (Index k = 0; k < 4; ++k) expected(k, k) = scatter(0, 0);
    CHECK(mismatch(values_of(scatter), values_of(expected)) < 1e-8);
  }
}

TEST_CASE("the whitener keeps the components asked for, or all that vary") {
  const Matrix z = whitened(People(15, 3, 4, 0), {2});
  CHECK(z.cols() == 2);
  CHECK(std::hypot(z(7, 0), z(7, 1)) == near(1));
  CHECK(whitened(People(3, 2, 50, 0), {}).cols() == 5);
  CHECK_REFUSED("n_components", whitened(People(3, 2, 4, 0), {0}));
  CHECK_REFUSED("ridge", whitened(People(3, 2, 4, 0), {{}, Whitening::kTotal, -1}));
}
