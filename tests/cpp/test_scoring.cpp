#include "support/allocations.hpp"
#include "support/testing.hpp"

TEST_CASE("every way of scoring gives the model's formula") {
  const Model model = full_model();
  const Index n = 19, width = embedding_width(model);
  const Matrix table = full_model_samples(n, 0);
  const Samples samples = table;
  Matrix queries(n, width), gallery(n, width);
  embed<double>(model, samples, Side::kQuery, {queries.data(), n * width});
  embed<double>(model, samples, Side::kGallery, {gallery.data(), n * width});

  PairScorer scorer(model);
  std::vector<IndexPair> index;
  Values expected, one_by_one, embedded;
  for (Index i = 0; i < n; ++i) {
    for (Index j = 0; j < n; ++j) {
      index.push_back({i, j});
      expected.push_back(plain_score(model, samples.row(i), samples.row(j)));
      one_by_one.push_back(scorer(samples.row(i), samples.row(j)));
      embedded.push_back(
          plain_kernel({}, values_of(Samples(queries).row(i)), values_of(Samples(gallery).row(j))));
    }
  }
  CHECK(mismatch(one_by_one, expected) < 1e-12);
  CHECK(mismatch(embedded, expected) < 1e-12);
  CHECK(mismatch(pair_scores(model, {samples, index}), expected) < 1e-12);
  CHECK(mismatch(all_scores(model, samples, samples), expected) < 1e-12);

  const std::vector<float> floats(table.data(), table.data() + n * kWidth);
  CHECK(mismatch(all_scores(model, {floats.data(), n, kWidth}, samples), expected) < 1e-12);
}

TEST_CASE("PairScorer allocates nothing" * doctest::skip(!can_watch_allocations())) {
  const Matrix samples = pattern(2, 300, 0), histograms = full_model_samples(2, 0);
  const Quadratic large{Matrix(200, 200), Matrix(200, 200), Values(200)};
  const Model wide(300, {Term{{Projection{pattern(200, 300, 1)}}, large, 1}});
  for (const auto& [model, pair] :
       std::vector<std::pair<Model, Samples>>{{wide, samples}, {full_model(), histograms}}) {
    PairScorer scorer(model);
    const Samples x = pair.row(0), y = pair.row(1);
    CHECK(allocations_of([&] { scorer(x, y); }).count == 0);
  }
}

TEST_CASE("a PairScorer outlives its model") {
  PairScorer scorer(euclidean_model(2));
  CHECK(scorer(Values{0, 0}, Values{3, 4}) == -25);
}

TEST_CASE("threads share a model") {
  const Model model = full_model();
  const Matrix samples = full_model_samples(600, 0);
  const Values expected = all_scores(model, samples, samples, on_threads(1));
  std::vector<Values> results(3);
  concurrently(3,
               [&](int i) { results[i] = all_scores(model, samples, samples, on_threads(i + 1)); });
  CHECK(results[0] == expected);
  for (const Values& result : results) CHECK(mismatch(result, expected) < 1e-13);
}

TEST_CASE("close vectors with a large offset keep their distances") {
  const std::vector<float> values{1e5f, 1e5f, 1e5f + 0.125f, 1e5f, 1e5f, 1e5f + 0.5f};
  const Samples samples(values.data(), 3, 2);
  const Values scores = all_scores(euclidean_model(2), samples.row(0), samples);
  CHECK(mismatch(scores, {0, -0.125 * 0.125, -0.25}) < 1e-9);
  CHECK(scores[0] <= 0);
}

TEST_CASE("evaluate gives the ROC of the pairs' scores") {
  const People people(12, 3, 3, 0);
  const Model model = euclidean_model(3);
  const Values scores = pair_scores(model, people.pairs());
  Values by_class[2];
  for (std::size_t i = 0; i < scores.size(); ++i) by_class[people.same[i]].push_back(scores[i]);
  const Roc expected(by_class[1], by_class[0]);
  for (const Dataset& data : {people.by_identity(), people.by_pair()}) {
    CHECK(mismatch(evaluate(model, data).genuine(), expected.genuine()) < 1e-12);
    CHECK(mismatch(evaluate(model, data).impostor(), expected.impostor()) < 1e-12);
  }
  CHECK(evaluate(model, people.by_identity(), {}, 100).impostor().size() < 150);
}

TEST_CASE("scoring refuses bad input, and can be interrupted") {
  const Model model = euclidean_model(2);
  const Matrix samples = pattern(600, 2, 0);
  Values too_small(3);
  CHECK(all_scores(model, Matrix(0, 2), samples).empty());
  CHECK(all_scores(model, samples, Matrix(0, 2)).empty());
  CHECK(pair_scores(model, {samples, {}}).empty());
  CHECK_REFUSED("features", all_scores(model, Matrix(1, 3), samples));
  CHECK_REFUSED("row 0", all_scores(model, samples, Values{1, kNaN}));
  CHECK_REFUSED("out has", score_matrix(model, samples, samples, too_small));
  CHECK_REFUSED("features", PairScorer(model)(Values{1, 2}, Values{1}));
  CHECK_REFUSED("row 0", PairScorer(model)(Values{1, 2}, Values{1, kInfinity}));
  CHECK_THROWS_AS(PairScorer{model}(samples, samples), std::invalid_argument);
  CHECK_THROWS_AS(all_scores(model, samples, samples, interrupted()), Interrupt);
}
