#include "support/testing.hpp"

TEST_CASE("transform and compose follow the steps") {
  const Matrix samples = pattern(5, 6, 0);
  const FeatureMap first{Columns{1, 4}, Projection{pattern(3, 4, 1)}};
  const FeatureMap second{Centre{{1, 2, 3}}, Projection{pattern(2, 3, 2)}, UnitLength{}};
  const FeatureMap both = compose(first, second);
  REQUIRE(output_width(both, 6) == 2);
  Matrix out(5, 2);
  transform(both, samples, {out.data(), 10});
  for (Index i = 0; i < 5; ++i) {
    const Values expected = plain_map(second, plain_map(first, values_of(Samples(samples).row(i))));
    CHECK(mismatch(values_of(Samples(out).row(i)), expected) < 1e-12);
  }

  Values zero(2, 1.0);
  transform({UnitLength{}}, Values{0, 0}, zero);
  CHECK(zero == Values{0, 0});
}

TEST_CASE("after and fuse combine scores") {
  const Values x{1, 0.5, 2, 0}, y{0.25, 1, 1, 3};
  const Model full = full_model(), plain = euclidean_model(kWidth);
  const Model fused = fuse({full, plain}, {2, -3}, 0.5);
  CHECK(plain_score(fused, x, y) ==
        near(2 * plain_score(full, x, y) - 3 * plain_score(plain, x, y) + 0.5));
  CHECK(fused.threshold == 2 * full.threshold + 0.5);

  const FeatureMap unit{UnitLength{}};
  CHECK(plain_score(full.after(unit, kWidth), x, y) ==
        near(plain_score(full, plain_map(unit, x), plain_map(unit, y))));
  CHECK_FALSE(full.accepts(full.threshold));
  CHECK(full.accepts(full.threshold + 1e-9));
}

TEST_CASE("a model's parts must fit together") {
  const auto of = [](FeatureMap map, Form form) { return Model(2, {Term{map, form, 1}}); };
  CHECK_REFUSED("term", Model(2, {}));
  CHECK_REFUSED("features", euclidean_model(0));
  CHECK_REFUSED("bias", Model(2, {Term{}}, kNaN));
  CHECK_THROWS_AS(of({Columns{1, 2}}, Distance{}), std::invalid_argument);
  CHECK_THROWS_AS(of({Centre{{1}}}, Distance{}), std::invalid_argument);
  CHECK_THROWS_AS(of({Centre{{1, kNaN}}}, Distance{}), std::invalid_argument);
  CHECK_THROWS_AS(of({Projection{Matrix(2, 3)}}, Distance{}), std::invalid_argument);
  CHECK_THROWS_AS(of({}, Quadratic{Matrix(2, 2), Matrix(1, 1), {0, 0}}), std::invalid_argument);
  CHECK_THROWS_AS(of({}, SparseQuadratic{{0, 0}, {{0, 2}}, {1}, {0, 0}}), std::invalid_argument);
  CHECK_REFUSED("weights", fuse({euclidean_model(2)}, {1, 2}));
  CHECK_REFUSED("features", fuse({euclidean_model(2), euclidean_model(3)}, {1, 2}));
  CHECK_REFUSED("features", euclidean_model(2).after({}, 3));
}
