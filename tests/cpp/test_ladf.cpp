#include <numeric>

#include "support/testing.hpp"

TEST_CASE("LADF's dual solution satisfies the KKT conditions") {
  const People people(10, 3, 3, 0);
  LadfOptions options;
  options.C = 0.5;
  options.same_weight = 4;
  options.tol = 1e-5;
  const LadfResult fit = fit_ladf(people.by_pair(), options);
  REQUIRE(fit.report.status == Status::kConverged);
  CHECK(std::abs(fit.report.gap) < 1e-3 * fit.report.objective);

  const Values scores = pair_scores(fit.model, people.pairs());
  Values coefficients(scores.size());
  for (std::size_t k = 0; k < fit.dual.keys.size(); ++k) {
    coefficients.at(fit.dual.keys[k]) = fit.dual.coefficients[k];
  }
  CHECK(std::accumulate(coefficients.begin(), coefficients.end(), 0.0) == near(0, 1e-8));
  for (std::size_t i = 0; i < scores.size(); ++i) {
    const double label = people.same[i] ? 1 : -1, bound = people.same[i] ? 2 : 0.5;
    const double alpha = label * coefficients[i];
    CHECK((alpha >= 0 && alpha <= bound));
    if (alpha > 0) CHECK(label * scores[i] < 1.001);
    if (alpha < bound) CHECK(label * scores[i] > 0.999);
  }
}

TEST_CASE("SMO ends with a very large C and one feature") {
  const People people(6, 2, 1, 0);
  LadfOptions options;
  options.C = 1e10;
  const LadfResult fit = fit_ladf(people.by_identity(), options);
  CHECK(std::isfinite(fit.report.objective));
  CHECK(std::isfinite(pair_scores(fit.model, people.pairs())[0]));
}

TEST_CASE("LADF's solvers report cancellation and the iteration limit") {
  const People people(40, 3, 3, 0);  // More pairs than the first working set holds.
  LadfOptions options;
  SUBCASE("SMO") {}
  SUBCASE("primal") { options.loss = Loss::kSmoothHinge; }
  SUBCASE("semidefinite") { options.semidefinite = true; }
  const auto stop = [](const Progress&) { return false; };
  CHECK(fit_ladf(people.by_identity(), options, {}, stop).report.status == Status::kCancelled);

  options.max_iter = 1;
  const LadfResult fit = fit_ladf(people.by_identity(), options);
  CHECK(fit.report.status == Status::kIterationLimit);
  CHECK(std::isfinite(pair_scores(fit.model, people.pairs())[0]));
}

TEST_CASE("LADF refuses bad options") {
  const People people(4, 2, 2, 0);
  const auto fit = [&](auto member, auto value) {
    LadfOptions options;
    options.*member = value;
    return fit_ladf(people.by_identity(), options);
  };
  CHECK_REFUSED("C", fit(&LadfOptions::C, 0));
  CHECK_REFUSED("weight", fit(&LadfOptions::same_weight, kNaN));
  CHECK_REFUSED("prior", fit(&LadfOptions::prior, kInfinity));
  CHECK_REFUSED("rank", fit(&LadfOptions::rank, -1));
  CHECK_REFUSED("tol", fit(&LadfOptions::tol, -1));
  CHECK_REFUSED("max_iter", fit(&LadfOptions::max_iter, -1));
}
