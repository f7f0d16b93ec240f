#include "support/testing.hpp"

namespace {

// Over the different pairs of some people.
Values different_scores(const Model& model, const People& people) {
  return evaluate(model, people.by_identity()).impostor();
}

double deviation_of(const Values& values) {
  double sum = 0, squares = 0;
  for (const double value : values) sum += value, squares += value * value;
  const auto n = static_cast<double>(values.size());
  return std::sqrt(squares / n - sum * sum / (n * n));
}

}  // namespace

TEST_CASE("the verifier beats the raw cosine on new people, and holds its rate") {
  const People train(40, 4, 8, 1), test(60, 4, 8, 2);
  VerifierOptions options;
  options.target.false_accept_rate = 0.02;
  const auto [model, report] = fit_verifier(train.by_identity(), options);
  const Roc roc = evaluate(model, test.by_identity());
  CHECK(roc.eer() < evaluate(fit_raw_cosine(train.by_identity()), test.by_identity()).eer() / 2);
  const auto accepted = std::count_if(roc.impostor().begin(), roc.impostor().end(),
                                      [cut = model.threshold](double s) { return s > cut; });
  const double rate = static_cast<double>(accepted) / static_cast<double>(roc.impostor().size());
  CHECK((rate > 0.005 && rate < 0.035));
  CHECK(report.comparison->n_people == 40);
  CHECK(report.comparison->chosen.eer.interval->at(1) < report.comparison->cosine.eer.value);
}

TEST_CASE("neither the threads nor the numbering of labels changes the verifier") {
  People people(16, 4, 8, 1);
  const auto fitted = [&](int n_threads) {
    const Dataset data =
        Dataset::from_identities(people.samples, people.identities, people.cameras);
    return to_bytes(fit_verifier(data, {}, on_threads(n_threads)).model);
  };
  const std::string first = fitted(1);
  for (Index& identity : people.identities) identity = 1000 - 7 * identity;
  for (Index& camera : people.cameras) camera = -camera;
  CHECK(fitted(3) == first);
}

TEST_CASE("the verifier stops when told to, and refuses bad options") {
  const People people(16, 4, 8, 1);
  VerifierOptions options;
  options.progress = [](const std::string&, Index, Index) { throw Interrupt{}; };
  CHECK_THROWS_AS(fit_verifier(people.by_pair(), options, on_threads(2)), Interrupt);
  options = {};
  options.privileged = Samples(people.samples).middle_rows(0, 5);
  CHECK_REFUSED("privileged has 5 rows", fit_verifier(people.by_identity(), options));
  options = {};
  options.descriptors = {{"beyond", {6, 3}}};
  CHECK_REFUSED("8", fit_verifier(people.by_identity(), options));
}

TEST_CASE("fusion cuts a wide descriptor into bands, and LADF keeps its prior's spread") {
  const People people(20, 3, 8, 1);
  FusionOptions options;
  options.band_width = 3;
  CHECK(fit_descriptor_fusion(people.by_identity(), options).model.terms().size() == 3);
  options = {};
  const Model corrected = fit_descriptor_fusion(people.by_identity(), options).model;
  options.correct = false;
  const Model prior = fit_descriptor_fusion(people.by_identity(), options).model;
  CHECK(deviation_of(different_scores(corrected, people)) ==
        near(deviation_of(different_scores(prior, people)), 1e-4));
}

TEST_CASE("a student takes the share that it is given") {
  const People people(20, 3, 8, 1);
  const OwnLearner learner{"distance",
                           [](const Dataset& data, Samples) { return fit_euclidean(data); }};
  DistilledOptions options;
  options.weight = 1;
  const DistilledResult fit = fit_distilled(people.by_identity(), people.samples, learner, options);
  CHECK(fit.model.terms().size() == 1);
  CHECK(deviation_of(different_scores(fit.model, people)) == near(1, 1e-4));
}
