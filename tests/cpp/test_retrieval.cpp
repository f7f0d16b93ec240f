#include <numeric>

#include "support/testing.hpp"

using Ids = std::vector<Index>;

TEST_CASE("one true match at rank 2") {
  const QueryOutcome outcome = rank_queries(Values{3, 2, 1}, {Ids{7}, Ids{1, 7, 2}, {}, {}})[0];
  CHECK(outcome.first_rank == 1);
  CHECK(outcome.average_precision == 0.5);
  CHECK(outcome.trapezoid_precision == 0.25);
}

TEST_CASE("a match ranks after its ties in any gallery order") {
  for (const Ids& gallery : {Ids{7, 1, 2}, Ids{1, 2, 7}}) {
    CHECK(rank_queries(Values{0, 0, 0}, {Ids{7}, gallery, {}, {}})[0].first_rank == 2);
  }
}

TEST_CASE("junk and same-camera matches are ignored") {
  const Values scores{4, 3, 2, 1};
  const Ids gallery{7, -1, 7, 2};
  CHECK(rank_queries(scores, {Ids{7}, gallery, Ids{0}, Ids{0, 1, 1, 1}})[0].average_precision == 1);
  CHECK(rank_queries(scores, {Ids{9}, gallery, {}, {}})[0].first_rank == -1);
  CHECK_REFUSED("NaN", rank_queries(Values{kNaN, 1, 1, 1}, {Ids{7}, gallery, {}, {}}));
  CHECK_THROWS_AS(rank_queries(scores, {Ids{7, 7}, gallery, {}, {}}), std::invalid_argument);
}

TEST_CASE("junk gives no query its best score in the open set") {
  const Values scores{2, 0,   // a member, who beats the stranger
                      1, 9};  // unless the junk counts
  CHECK(identification_rate({scores.data(), 2, 2}, Ids{7, 8}, Ids{7, -1}, 0) == 1);
}

TEST_CASE("streamed ranking equals ranking the score matrix") {
  const People people(100, 3, 4, 0);
  const Model model = euclidean_model(4);
  const RetrievalLabels labels{people.identities, people.identities, people.cameras,
                               people.cameras};
  Matrix scores(300, 300);
  score_matrix(model, people.samples, people.samples, {scores.data(), 300 * 300});
  Values streamed, whole;
  for (const QueryOutcome& outcome : rank_queries(model, people.samples, people.samples, labels)) {
    streamed.push_back(outcome.average_precision);
  }
  for (const QueryOutcome& outcome : rank_queries(scores, labels)) {
    whole.push_back(outcome.average_precision);
  }
  CHECK(mismatch(streamed, whole) < 1e-12);
}

TEST_CASE("a sample of the different pairs between two sets stands for all") {
  const People people(100, 3, 4, 0), others(100, 3, 4, 1);
  const RetrievalLabels labels{people.identities, others.identities, {}, {}};
  const Model model = euclidean_model(4);
  const Roc whole = evaluate_between(model, people.samples, others.samples, labels);
  const Roc part = evaluate_between(model, people.samples, others.samples, labels, {}, 9000);
  CHECK(whole.impostor().size() == 300 * 297);
  CHECK(part.genuine() == whole.genuine());
  CHECK(static_cast<double>(part.impostor().size()) == near(8910, 0.03));
  CHECK(part.auc() == near(whole.auc(), 0.01));
}

TEST_CASE("leaving one out equals giving each item a camera of its own") {
  const People people(20, 3, 4, 0);
  const Model model = euclidean_model(4);
  const Ids& ids = people.identities;
  Ids own(ids.size());
  std::iota(own.begin(), own.end(), 0);
  const auto precisions = [&](const RetrievalLabels& labels) {
    Values values;
    for (const QueryOutcome& outcome :
         rank_queries(model, people.samples, people.samples, labels)) {
      values.push_back(outcome.average_precision);
    }
    return values;
  };
  CHECK(precisions({ids, ids, {}, {}, true}) == precisions({ids, ids, own, own}));
  CHECK(precisions({ids, ids, {}, {}, true}) == precisions({ids, ids, {}, {}}));
  CHECK_REFUSED("identities differ", precisions({ids, own, {}, {}, true}));
}

TEST_CASE("a sample's copy is not its match") {
  const Values values{0, 0, 5, 1};
  const Samples samples(values.data(), 4, 1);
  const Ids ids{7, 7, 7, 8};
  const Model model = euclidean_model(1);
  const auto among = rank_queries(model, samples, samples, {ids, ids, {}, {}, true});
  CHECK(among[0].first_rank == 1);
  CHECK(among[1].first_rank == -1);
  CHECK(rank_queries(model, samples.row(0), samples, {Ids{7}, ids, {}, {}})[0].first_rank == 1);
}

TEST_CASE("cameras that are spelt in two ways are refused") {
  CHECK_REFUSED("'c01'", check_camera_names({"1"}, {"c01", "c02"}));
  CHECK_NOTHROW(check_camera_names({"rgb1", "3"}, {"ir1", "c2", ""}));
}
