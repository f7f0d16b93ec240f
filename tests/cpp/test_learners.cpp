// What holds for every learner.
#include "support/testing.hpp"

namespace {

Values fitted_scores(const NamedLearner& learner, const Dataset& data, const People& on,
                     const Execution& execution = {}) {
  return pair_scores(learner.fit(data, execution), on.pairs());
}

bool all_finite(const Values& scores) { return mismatch(scores, scores) == 0; }

}  // namespace

TEST_CASE("learners beat the plain distance on new people") {
  const People training(20, 3, 4, 0), test(30, 3, 4, 1);
  const double plain = evaluate(euclidean_model(4), test.by_identity()).auc();
  for (const NamedLearner& learner : all_learners()) {
    INFO(learner.name);
    const bool learns = learner.name != "Euclidean" && learner.name != "cosine";
    const double auc = evaluate(learner.fit(training.by_identity(), {}), test.by_identity()).auc();
    CHECK(auc > (learns ? plain + 0.05 : 0.6));
  }
}

TEST_CASE("identities, listed pairs and floats give the same model") {
  People people(8, 3, 3, 0);
  const std::vector<float> floats(people.samples.data(), people.samples.data() + 24 * 3);
  std::copy(floats.begin(), floats.end(), people.samples.data());
  const Dataset single = Dataset::from_identities({floats.data(), 24, 3}, people.identities);
  for (const NamedLearner& learner : all_learners()) {
    INFO(learner.name);
    const Values expected = fitted_scores(learner, people.by_identity(), people);
    CHECK(mismatch(fitted_scores(learner, single, people), expected) < 1e-4);
    CHECK(mismatch(fitted_scores(learner, people.by_pair(), people), expected) < 0.02);
  }
}

TEST_CASE("fits repeat exactly, also side by side") {
  const People people(8, 3, 3, 0);
  const Dataset data = people.by_identity();
  for (const NamedLearner& learner : all_learners()) {
    INFO(learner.name);
    std::vector<Values> scores(3);
    concurrently(
        3, [&](int i) { scores[i] = fitted_scores(learner, data, people, on_threads(i ? 2 : 1)); });
    CHECK(scores[1] == scores[2]);
    CHECK(mismatch(scores[0], scores[1]) < 1e-6);
  }
}

TEST_CASE("degenerate data give a finite model") {
  People people(5, 2, 3, 0);
  SUBCASE("one feature") { people = People(5, 2, 1, 0); }
  SUBCASE("more features than samples") { people = People(3, 2, 20, 0); }
  SUBCASE("a constant column") {
    for (Index i = 0; i < 10; ++i) people.samples(i, 1) = 3;
  }
  SUBCASE("duplicate rows") {
    for (Index i = 0; i < 30; ++i) people.samples.data()[i] = people.samples(i / 6 * 2, i % 3);
  }
  SUBCASE("contradictory labels") {
    people.index.insert(people.index.end(), {{0, 0}, {0, 1}});
    people.same.insert(people.same.end(), {0, 0});
  }
  SUBCASE("small features") { people.rescale(1e-5, 0); }
  SUBCASE("large features") { people.rescale(1e5, 0); }
  SUBCASE("a large offset") { people.rescale(1, 99999); }
  for (const NamedLearner& learner : all_learners()) {
    INFO(learner.name);
    CHECK(all_finite(fitted_scores(learner, people.by_pair(), people)));
    CHECK(all_finite(fitted_scores(learner, people.by_identity(), people)));
  }
}

TEST_CASE("a fit can be interrupted") {
  const People people(8, 3, 3, 0);
  for (const NamedLearner& learner : all_learners()) {
    INFO(learner.name);
    CHECK_THROWS_AS(learner.fit(people.by_identity(), interrupted()), Interrupt);
  }
}

TEST_CASE("a problem beyond the memory budget is refused with its size") {
  const People people(3, 2, 3000, 0);
  Execution cramped;
  cramped.memory_mb = 1;
  CHECK_REFUSED("MB", fit_kissme(people.by_identity(), 0, cramped));
  CHECK_REFUSED("MB", fit_ermml(people.by_identity(), {}, cramped));
  CHECK_REFUSED("MB", fit_ladf(people.by_identity(), {}, cramped));
}
