#include "support/testing.hpp"

TEST_CASE("the closed forms in one dimension") {
  const People people(10, 3, 1, 0);
  const Dataset data = people.by_identity();
  double different = 0, same = 0;
  for (std::size_t i = 0; i < people.index.size(); ++i) {
    const auto [x, y] = people.index[i];
    (people.same[i] ? same : different) += std::pow(people.samples(x, 0) - people.samples(y, 0), 2);
  }
  same /= data.n_same();
  different /= data.n_different();

  const Values x{0.5}, y{-1.5};
  CHECK(plain_score(fit_euclidean(data), x, y) == near(-4));
  CHECK(plain_score(fit_cosine(data), x, y) == near(-1));
  CHECK(plain_score(fit_kissme(data), x, y) == near(-4 * (1 / same - 1 / different)));
  CHECK(plain_score(fit_xqda(data, 0.0), x, y) == near(-4 * (1 / same - 1 / different)));

  // x - y and x + y are independent Gaussians under either hypothesis.
  double mean = 0;
  for (const double value : values_of(people.samples)) mean += value / 30;
  const auto log_density = [](double z, double v) { return -(z * z / v + std::log(v)) / 2; };
  const double sum = x[0] + y[0] - 2 * mean;
  CHECK(plain_score(fit_plda(data), x, y) ==
        near(log_density(2, same) + log_density(sum, 2 * different - same) -
             log_density(2, different) - log_density(sum, different)));
}

TEST_CASE("a negative ridge is refused") {
  const People people(4, 2, 2, 0);
  CHECK_REFUSED("ridge", fit_kissme(people.by_identity(), -1));
  CHECK_REFUSED("ridge", fit_xqda(people.by_identity(), kNaN));
  CHECK_REFUSED("ridge", fit_plda(people.by_identity(), -1));
}
