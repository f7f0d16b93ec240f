// Cohorts, adaptation, re-ranking and grouping. The Python tests hold their fuller oracles.
#include <numeric>

#include "support/folder.hpp"
#include "support/testing.hpp"

namespace {

/// The mean and the deviation of a sample's highest scores against the cohort.
std::pair<double, double> top_moments(const Model& model, Samples x, Samples cohort, int top) {
  Values best;
  for (Index j = 0; j < cohort.rows(); ++j) best.push_back(plain_score(model, x, cohort.row(j)));
  std::sort(best.rbegin(), best.rend());
  best.resize(top);
  const double mean = std::accumulate(best.begin(), best.end(), 0.0) / top;
  double squares = 0;
  for (const double value : best) squares += (value - mean) * (value - mean);
  return {mean, std::sqrt(squares / top)};
}

// Person i % n_people, far from the others.
Matrix separate_people(Index n_people, Index n_each) {
  Matrix samples = pattern(n_people * n_each, 3, 1);
  for (Index i = 0; i < samples.rows(); ++i) samples(i, 0) += 20.0 * double(1 + i % n_people);
  return samples;
}

}  // namespace

TEST_CASE("a normalised model gives the formula's scores, also from its bytes") {
  const People people(40, 3, 4, 0), others(5, 2, 4, 1);
  const Model model = fit_plda(people.by_identity());
  CohortOptions options;
  options.size = 300;
  const Matrix cohort = draw_cohort(people.samples, options);
  const Samples x = others.samples;
  std::vector<std::pair<double, double>> moments;
  for (Index i = 0; i < x.rows(); ++i) moments.push_back(top_moments(model, x.row(i), cohort, 20));
  Values expected;
  for (Index i = 0; i < x.rows(); ++i) {
    for (Index j = 0; j < x.rows(); ++j) {
      const double f = plain_score(model, x.row(i), x.row(j));
      expected.push_back((f - moments[i].first) / moments[i].second / 2 +
                         (f - moments[j].first) / moments[j].second / 2);
    }
  }
  const Model normalised = cohort_normalised(model, cohort, 20);
  CHECK(!normalised.accepts(1e9));
  CHECK(mismatch(all_scores(normalised, x, x), expected) < 1e-10);
  const Model restored = std::get<Model>(from_bytes(to_bytes(normalised)));
  CHECK(mismatch(all_scores(restored, x, values_of(x.row(0))),
                 all_scores(normalised, x.row(0), x)) < 1e-10);
  CHECK_REFUSED("top must be", cohort_normalised(model, cohort, 1));
  CHECK_REFUSED("all samples are the same", draw_cohort(Matrix(9, 4)));
}

TEST_CASE("a camera scaler removes each camera's offset, also from its file") {
  const Values x{1, 3, 101, 103};
  const Samples samples(x.data(), 4, 1);
  const std::vector<std::string> cameras{"b", "b", "a", "a"};
  const Folder folder;
  CHECK_REFUSED("only 2 of the 20", fit_camera_scaler(samples, cameras));
  Values many;
  std::vector<std::string> of_many;
  for (int i = 0; i < 40; ++i) many.push_back(x[i % 4]), of_many.push_back(cameras[i % 4]);
  save_camera_scaler(fit_camera_scaler({many.data(), 40, 1}, of_many), folder.file);
  const CameraScaler scaler = load_camera_scaler(folder.file);
  Values out(4);
  standardise(scaler, samples, cameras, out);
  CHECK(out == Values{-1, 1, -1, 1});
  CHECK_REFUSED("camera 'c'", standardise(scaler, samples, {"a", "b", "c", "a"}, out));
  CHECK_REFUSED("load_camera_scaler", load(folder.file));
}

TEST_CASE("an adapted model undoes a shift, and with a reference a scale") {
  const People people(30, 3, 4, 0);
  People shifted = people, scaled = people;
  shifted.rescale(1, 50);
  scaled.rescale(7, 50);
  const Model model = fit_plda(people.by_identity());
  const Values expected = all_scores(model, people.samples, people.samples);
  const Model centred = recentre(model, shifted.samples);
  const Model aligned = adapt(model, scaled.samples, people.samples);
  CHECK(mismatch(all_scores(centred, shifted.samples, shifted.samples), expected) < 1e-9);
  CHECK(mismatch(all_scores(aligned, scaled.samples, scaled.samples), expected) < 1e-9);
  CHECK_REFUSED("needs a reference", recentre(euclidean_model(4), people.samples));
}

TEST_CASE("cluster finds separate people, and can be interrupted") {
  const Matrix samples = separate_people(30, 40);
  const Model model = euclidean_model(3);
  std::vector<Index> people(samples.rows());
  for (Index i = 0; i < samples.rows(); ++i) people[i] = i % 30;
  CHECK(cluster(model, samples, -50.0, on_threads(3)) == people);
  CHECK_REFUSED("NaN", cluster(model, samples, kNaN));
  CHECK_THROWS_AS(cluster(model, samples, -50.0, interrupted()), Interrupt);
}

TEST_CASE("re-ranking raises the scores of a query's own person alone") {
  const Matrix samples = separate_people(3, 31);
  const Samples queries = Samples(samples).middle_rows(90, 3);
  const Samples items = Samples(samples).middle_rows(0, 90);
  const Model model = euclidean_model(3);
  Gallery gallery(model);
  gallery.add(items);
  const SearchResult found = gallery.search(queries, 90, {}, {{}, true});
  const Values plain = all_scores(model, queries, items);
  for (Index at = 0; at < 3 * 90; ++at) {
    const Index query = at / 90, item = found.ids[at];
    const double bonus = found.scores[at] - plain[query * 90 + item];
    CHECK((item % 3 == query) == (at % 90 < 30));
    if (at % 90 == 0) CHECK(bonus > 0.1);
    if (item % 3 != query) CHECK(bonus == near(0, 1e-8));
  }
}
