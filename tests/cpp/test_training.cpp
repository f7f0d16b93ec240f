// Priors and blocks, which LADF and ERMML share.
#include "support/testing.hpp"

namespace {

double eer(const Model& model, const People& people) {
  return evaluate(model, people.by_identity()).eer();
}

}  // namespace

TEST_CASE("LADF keeps a prior model's order of pairs until C lets it correct them") {
  const People people(12, 3, 4, 0);
  const Model prior = fit_plda(people.by_identity());
  LadfOptions options;
  options.prior = prior;
  options.training.early_stopping = false;
  SUBCASE("hinge") {}
  SUBCASE("log") { options.loss = Loss::kLog; }
  SUBCASE("smooth hinge") { options.loss = Loss::kSmoothHinge; }
  const Values before = pair_scores(prior, people.pairs());
  const auto departure = [&](double C) {
    options.C = C;
    const Values after = pair_scores(fit_ladf(people.by_identity(), options).model, people.pairs());
    const double slope = (after[1] - after[0]) / (before[1] - before[0]);
    double most = 0;
    for (std::size_t k = 0; k < after.size(); ++k) {
      most = std::max(most, std::abs(after[k] - after[0] - slope * (before[k] - before[0])));
    }
    return most;
  };
  CHECK(departure(1e-12) < 1e-6);
  CHECK(departure(10) > 0.1);
}

TEST_CASE("a prior's learner is fitted without the people who stop the fit, then on all") {
  const People people(50, 3, 4, 0), unseen(60, 3, 4, 1);
  std::vector<std::size_t> sizes;
  LadfOptions options;
  options.prior = [&](const Dataset& part) {
    sizes.push_back(part.rows().size());
    return fit_plda(part);
  };
  const Model model = fit_ladf(people.by_identity(), options).model;
  CHECK(sizes == std::vector<std::size_t>{120, 120, 120, 120, 120, 150});
  CHECK(eer(model, unseen) < eer(fit_plda(people.by_identity()), unseen) + 0.02);
}

TEST_CASE("ERMML reaches one minimum from a prior, on blocks, and on all pairs") {
  const People people(12, 3, 4, 0);
  ErmmlOptions options;
  options.alpha = 0.05;
  options.tol = 1e-9;
  const double least = fit_ermml(people.by_identity(), options).report.objective;
  SUBCASE("prior") { options.prior = fit_xqda(people.by_identity()); }
  SUBCASE("blocks") { options.training.blocks = true; }
  CHECK(fit_ermml(people.by_identity(), options).report.objective == near(least, 1e-2));
}

TEST_CASE("training on blocks can be cancelled") {
  const People people(50, 3, 4, 0);
  const auto three_steps = [](const Progress& progress) { return progress.iteration < 3; };
  LadfOptions ladf;
  ErmmlOptions ermml;
  ladf.training.blocks = ermml.training.blocks = true;
  SUBCASE("while looking for the number of steps") {
    ladf.training.early_stopping = ermml.training.early_stopping = true;
  }
  SUBCASE("on all the data") { ermml.training.early_stopping = false; }
  for (const Report& report : {fit_ladf(people.by_identity(), ladf, {}, three_steps).report,
                               fit_ermml(people.by_identity(), ermml, {}, three_steps).report}) {
    CHECK(report.status == Status::kCancelled);
    CHECK(report.iterations == 3);
  }
}

TEST_CASE("unsuitable priors are refused") {
  const People people(12, 3, kWidth, 0);
  LadfOptions ladf;
  ladf.prior = euclidean_model(kWidth + 1);
  CHECK_REFUSED("features", fit_ladf(people.by_identity(), ladf));
  ladf.prior = normalised_model();
  CHECK_REFUSED("cohort", fit_ladf(people.by_identity(), ladf));
  ErmmlOptions ermml;
  ermml.prior = fit_plda(people.by_identity());
  CHECK_REFUSED("Mahalanobis", fit_ermml(people.by_identity(), ermml));
}
