#include "support/testing.hpp"

TEST_CASE("ERMML's solvers reach the same minimum") {
  const People people(10, 3, 3, 0);
  ErmmlOptions options;
  options.alpha = 0.05;
  options.tol = 1e-10;
  options.max_iter = 20000;
  const ErmmlResult fast = fit_ermml(people.by_identity(), options);
  CHECK(fast.report.status == Status::kConverged);
  CHECK(fast.report.history.back() < fast.report.history.front());
  CHECK(fast.privileged_matrix.rows() == 0);
  for (const double score : pair_scores(fast.model, people.pairs())) CHECK(score <= 0);

  SUBCASE("monotone steps") { options.adaptive_steps = false; }
  SUBCASE("plain gradient") { options.accelerated = false; }
  CHECK(fit_ermml(people.by_identity(), options).report.objective ==
        near(fast.report.objective, 1e-6));
}

TEST_CASE("privileged features can only lower the objective") {
  const People people(10, 3, 3, 0);
  const Matrix extra = pattern(30, 2, 0);
  ErmmlOptions options;
  options.alpha = 0.05;
  options.tol = 1e-9;
  const double without = fit_ermml(people.by_identity(), options).report.objective;
  options.privileged = Privileged{extra, {}, 0};
  const ErmmlResult fit = fit_ermml(people.by_identity(), options);
  CHECK(fit.report.objective <= without + 1e-6);
  CHECK(fit.privileged_matrix.rows() == 2);
  CHECK(fit.model.n_features() == 3);
}

TEST_CASE("ERMML stops when cancelled, at its limit, or when held-out people stop improving") {
  const People people(10, 3, 6, 0), held_out(10, 3, 6, 1);
  ErmmlOptions options;
  options.tol = 0;
  options.max_iter = 1000;
  const auto three_steps = [](const Progress& progress) { return progress.iteration < 3; };
  const Report cancelled = fit_ermml(people.by_identity(), options, {}, three_steps).report;
  CHECK(cancelled.status == Status::kCancelled);
  CHECK(cancelled.iterations == 3);

  options.validation = held_out.by_identity();
  const ErmmlResult early = fit_ermml(people.by_identity(), options);
  CHECK(early.report.status == Status::kConverged);
  CHECK(early.report.iterations < 500);
  options.max_iter = 2;
  CHECK(fit_ermml(people.by_identity(), options).report.status == Status::kIterationLimit);
}

TEST_CASE("ERMML refuses bad options") {
  const People people(4, 2, 2, 0), wider(4, 2, 3, 0);
  const Matrix too_few = pattern(3, 2, 0);
  const auto fit = [&](auto member, auto value) {
    ErmmlOptions options;
    options.*member = value;
    return fit_ermml(people.by_identity(), options);
  };
  CHECK_REFUSED("alpha", fit(&ErmmlOptions::alpha, -1));
  CHECK_REFUSED("offset", fit(&ErmmlOptions::offset, kNaN));
  CHECK_REFUSED("max_iter", fit(&ErmmlOptions::max_iter, -1));
  CHECK_REFUSED("privileged", fit(&ErmmlOptions::privileged, Privileged{too_few, {}, 0}));
  CHECK_REFUSED("features", fit(&ErmmlOptions::validation, wider.by_identity()));
}
