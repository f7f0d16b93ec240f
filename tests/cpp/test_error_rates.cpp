// Thresholds that count people, against the rates that a known population gives.
#include "support/testing.hpp"

namespace {

constexpr double kShared = 0.5;  // The deviation of a person's part in their impostor scores.

/// An impostor score is the sum of each person's part and of noise, and so is normal for new
/// people.
struct ScoredPeople {
  ScoredPeople(Index n_people, Index repeats, unsigned seed) {
    std::mt19937 random(seed);
    std::normal_distribution<double> normal;
    Values parts(n_people);
    for (double& part : parts) part = kShared * normal(random);
    for (Index a = 0; a < n_people; ++a) {
      for (Index b = 0; b <= a; ++b) {
        const double score = (a == b ? 6 : parts[a] + parts[b]) + normal(random);
        scores.insert(scores.end(), repeats, score);
        same.insert(same.end(), repeats, a == b);
        people.insert(people.end(), repeats, {a, b});
      }
    }
  }
  Decision decide(const Target& target) const {
    return calibrate_trials({scores, same, people}, target);
  }

  Values scores;
  std::vector<std::uint8_t> same;
  std::vector<IndexPair> people;
};

double true_rate(double threshold) {
  return std::erfc(threshold / std::sqrt(2 * (1 + 2 * kShared * kShared))) / 2;
}

}  // namespace

TEST_CASE("a rate holds on average, or with the confidence asked for") {
  constexpr int kDraws = 40;
  double mean = 0;
  int exceeded = 0;
  for (int draw = 0; draw < kDraws; ++draw) {
    const ScoredPeople drawn(60, 1, draw);
    mean += true_rate(drawn.decide({0.01}).threshold) / kDraws;
    exceeded += true_rate(drawn.decide({0.01, {}, 0.95}).threshold) > 0.01;
  }
  CHECK(mean > 0.005);
  CHECK(mean < 0.015);
  CHECK(exceeded <= 4);
}

TEST_CASE("more pairs of the same people are no more evidence") {
  const Decision once = ScoredPeople(20, 1, 0).decide({1e-3});
  const Decision often = ScoredPeople(20, 30, 0).decide({1e-3});
  CHECK(often.calibration.n_impostors == 30 * 190);
  CHECK(often.calibration.curve->n_people == 20);
  CHECK(often.calibration.curve->n_pairs_of_people == 190);
  CHECK(often.threshold == near(once.threshold, 0.1));
}

TEST_CASE("thresholds rise as the rate falls, beyond the highest impostor too") {
  const ScoredPeople drawn(20, 1, 0);
  const Calibration calibration = drawn.decide({}).calibration;
  for (double rate = 0.3; rate > 1e-3; rate /= 10) {
    CHECK(calibration.threshold_for(rate / 10) > calibration.threshold_for(rate));
    CHECK(drawn.decide({rate}).threshold == calibration.threshold_for(rate));
  }
  CHECK_THROWS_AS(calibration.require_threshold_for(1e-12), std::invalid_argument);
}

TEST_CASE("a model's calibration is that of its scored pairs, and keeps its target") {
  const People people(30, 3, 6, 0);
  Model model = fit_raw_cosine(people.by_identity());
  calibrate_model(model, people.by_identity(), {0.02, 0.1, 0.9}, on_threads(3));

  std::vector<IndexPair> owners;
  for (const auto [i, j] : people.index) {
    owners.push_back({people.identities[i], people.identities[j]});
  }
  const Values scores = pair_scores(model, people.pairs());
  const Decision listed = calibrate_trials({scores, people.same, owners}, {0.02, 0.1, 0.9});
  CHECK(model.threshold == near(listed.threshold, 1e-6));

  calibrate_model(model, people.by_pair());
  CHECK(model.threshold == near(listed.threshold, 1e-6));
  CHECK(model.calibration->far == 0.02);
  CHECK(model.calibration->p_target == 0.1);
  CHECK(model.calibration->curve->confidence == 0.9);
  CHECK(model.calibration->curve->n_people == 30);
}

TEST_CASE("a confidence takes the pairs of people that the rule of three does") {
  CHECK(pairs_of_people_needed(1e-3) == near(1000));
  CHECK(pairs_of_people_needed(1e-3, 0.95) == near(3000, 0.01));
}

TEST_CASE("bad targets and trials are refused") {
  ScoredPeople drawn(4, 1, 0);
  CHECK_REFUSED("far", drawn.decide({2.0}));
  CHECK_REFUSED("confidence", drawn.decide({0.1, {}, 0.05}));
  CHECK_REFUSED("confidence", drawn.decide({0.1, {}, 1.0}));
  drawn.people[1].first = -1;
  CHECK_REFUSED("numbered from 0", drawn.decide({}));
  drawn.people.pop_back();
  CHECK_REFUSED("pairs of people", drawn.decide({}));
}
