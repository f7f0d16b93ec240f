#include "support/testing.hpp"

using Ids = std::vector<Index>;
using Names = std::vector<std::string>;

TEST_CASE("search returns the best scores of the score matrix") {
  const Model model = full_model();
  const Index n = 700, k = 5;
  const Matrix samples = full_model_samples(n, 0), queries = full_model_samples(9, 1);
  Gallery gallery(model);
  gallery.add(samples);
  const SearchResult found = gallery.search(queries, k);
  REQUIRE(found.k == k);
  for (Index q = 0; q < queries.rows(); ++q) {
    Values scores(n);
    score_matrix(model, Samples(queries).row(q), samples, scores);
    for (Index r = 0; r < k; ++r)
      CHECK(found.scores[q * k + r] == near(scores[found.ids[q * k + r]]));
    std::sort(scores.rbegin(), scores.rend());
    for (Index r = 0; r < k; ++r) CHECK(found.scores[q * k + r] == near(scores[r]));
  }
}

TEST_CASE("search tells apart close vectors with a large offset") {
  Matrix samples(200, 2);
  for (Index i = 0; i < 200; ++i) samples(i, 0) = samples(i, 1) = 1e5 + 0.01 * i;
  Gallery gallery(euclidean_model(2));
  gallery.add(samples);
  const SearchResult found = gallery.search(Values{1e5 + 0.501, 1e5 + 0.501}, 3);
  CHECK(found.ids == Ids{50, 51, 49});
  CHECK(found.scores[0] <= 0);
}

TEST_CASE("ids are stable and never reused") {
  Gallery gallery(euclidean_model(1));
  const Values values{0, 1, 2};
  const Samples samples(values.data(), 3, 1);
  CHECK(gallery.search(samples, 4).k == 0);
  CHECK(gallery.best_people(samples).empty());
  CHECK(gallery.add(samples, {"a", "b", "a"}) == Ids{0, 1, 2});
  gallery.remove_labels({"a"});
  CHECK(gallery.add(samples.row(1)) == Ids{3});
  CHECK(gallery.labels_of(gallery.ids()) == Names{"b", "3"});
  CHECK(gallery.search(samples.row(0), 10).ids == Ids{1, 3});
  CHECK(gallery.search(Matrix(0, 1), 1).ids.empty());

  CHECK_REFUSED("2", gallery.remove_ids(Ids{1, 2}));
  CHECK_REFUSED("nobody", gallery.remove_labels({"b", "nobody"}));
  CHECK_REFUSED("labels", gallery.add(samples, {"c"}));
  CHECK_REFUSED("row 0", gallery.add(Values{kNaN}));
  CHECK_REFUSED("features", gallery.search(Values{1, 2}, 1));
  CHECK_REFUSED("nobody", gallery.claim_scores(samples.row(0), {"nobody"}));
  for (int attempt = 0; attempt < 100; ++attempt) {  // whichever thread gets to the work first
    CHECK_THROWS_AS(gallery.add(pattern(5000, 1, 0), {}, interrupted()), Interrupt);
  }
  CHECK(gallery.ids() == Ids{1, 3});
}

TEST_CASE("pooling decides between people") {
  const Values values{0, 10, 3}, query{1};
  for (const Pooling pooling : {Pooling::kMax, Pooling::kMean}) {
    Gallery gallery(euclidean_model(1), pooling);
    gallery.add({values.data(), 3, 1}, {"spread", "spread", "near"});
    const bool by_max = pooling == Pooling::kMax;
    CHECK(gallery.best_people(query)[0].label == (by_max ? "spread" : "near"));
    CHECK(gallery.claim_scores(query, {"spread"})[0] == near(by_max ? -1 : -41));
  }
}

TEST_CASE("a calibrated gallery raises its threshold for the open set") {
  const People people(40, 4, 5, 0);
  const Names names = people.names();
  Gallery gallery(euclidean_model(5));
  Matrix probes(120, 5);
  Names claims;
  for (Index row = 0; row < 160; ++row) {
    const Samples sample = Samples(people.samples).row(row);
    if (row % 4 == 0) {
      gallery.add(sample, {names[row]});
    } else {
      sample.copy_row(0, &probes(claims.size(), 0));
      claims.push_back(names[row]);
    }
  }
  const Decision decision = gallery.calibrate(probes, claims, 0.05);
  CHECK(gallery.threshold() == decision.threshold);
  CHECK(decision.calibration.n_impostors == 120 * 39);
  CHECK(gallery.open_set_threshold(0.05).threshold > gallery.threshold());
  CHECK(gallery.open_set_threshold(0.05).far == near(0.05 / 40, 1e-4));
}

TEST_CASE("a template is the weighted mean of a person's samples") {
  const Values values{0, 10, 3}, weights{3, 1, 1}, query{1};
  CHECK(make_template({values.data(), 3, 1}, weights).at(0) == near(2.6));
  Gallery gallery(euclidean_model(1), Pooling::kTemplate);
  gallery.add({values.data(), 3, 1}, {"ann", "ann", "bo"}, {}, {{}, weights});
  CHECK(gallery.claim_scores(query, {"ann"})[0] == near(-1.5 * 1.5));
  gallery.remove_ids(Ids{0});
  const std::vector<Candidate> ranking = gallery.best_people(query, 5);
  REQUIRE(ranking.size() == 2);
  CHECK(ranking[1].label == "ann");
  CHECK(ranking[1].score == near(-81));
  CHECK_REFUSED("row 0", gallery.add(query, {}, {}, {{}, {-1}}));
  CHECK_REFUSED("template", Gallery(euclidean_model(1)).add(query, {}, {}, {{}, {1}}));
  CHECK_REFUSED("at least one", make_template(Matrix(0, 1)));
}

TEST_CASE("a search can leave out the query's own camera") {
  const Values values{0, 1, 2}, query{0};
  Gallery gallery(euclidean_model(1));
  gallery.add(Values{9});
  CHECK_REFUSED("no sample was enrolled with one", gallery.search(query, 1, {}, from_camera("a")));
  gallery.add({values.data(), 3, 1}, {}, {}, {{"a", "b", "a"}});
  CHECK(gallery.search(query, 3, {}, from_camera("a")).ids == Ids{2, 0, -1});
  CHECK(gallery.search(query, 4, {}, from_camera("")).ids == Ids{1, 2, 3, 0});
}
