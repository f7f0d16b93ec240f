#include "support/testing.hpp"

namespace {

/// Whole numbers, so that ties abound.
Values tied_scores(int n, int low, std::mt19937& random) {
  Values scores(n);
  for (double& score : scores) score = low + static_cast<int>(random() % 12);
  return scores;
}

double share_above(const Values& scores, double threshold) {
  const auto above = [&](double score) { return score > threshold; };
  return 1.0 * std::count_if(scores.begin(), scores.end(), above) / scores.size();
}

/// Cllr after isotonic regression, by pooling adjacent violators.
double pooled_cllr(const Roc& roc) {
  std::map<double, std::array<double, 2>> mass;
  for (const double score : roc.genuine()) mass[score][0] += 1.0 / roc.genuine().size();
  for (const double score : roc.impostor()) mass[score][1] += 1.0 / roc.impostor().size();
  std::vector<std::array<double, 2>> pools;
  for (auto [score, pool] : mass) {
    for (; !pools.empty() && pools.back()[0] * pool[1] > pool[0] * pools.back()[1];
         pools.pop_back()) {
      pool = {pool[0] + pools.back()[0], pool[1] + pools.back()[1]};
    }
    pools.push_back(pool);
  }
  double bits = 0;
  for (const auto [p, q] : pools) {
    if (p > 0 && q > 0) bits -= p * std::log2(p / (p + q)) + q * std::log2(q / (p + q));
  }
  return bits / 2;
}

double tar_on_curve(const std::vector<OperatingPoint>& curve, double far) {
  std::size_t i = 1;
  while (curve[i].far < far) ++i;
  const OperatingPoint a = curve[i - 1], b = curve[i];
  return a.tar + (b.tar - a.tar) * (far - a.far) / (b.far - a.far);
}

}  // namespace

TEST_CASE("Roc agrees with counting on tied scores") {
  std::mt19937 random(0);
  for (int trial = 0; trial < 40; ++trial) {
    const Roc roc(tied_scores(1 + trial, trial % 7 - 2, random),
                  tied_scores(45 - trial, 0, random));
    double wins = 0;
    for (const double g : roc.genuine()) {
      for (const double i : roc.impostor()) wins += g > i ? 1 : g == i ? 0.5 : 0;
    }
    CHECK(roc.auc() == near(wins / roc.genuine().size() / roc.impostor().size()));
    CHECK(roc.min_cllr() == near(pooled_cllr(roc)));

    const std::vector<OperatingPoint> curve = roc.curve();
    double least = 1, best_tar = 0, log_area = 0;
    for (const auto [threshold, far, tar] : curve) {
      CHECK(far == share_above(roc.impostor(), threshold));
      CHECK(tar == share_above(roc.genuine(), threshold));
      least = std::min(least, 0.3 * (1 - tar) + 0.7 * far);
      if (far <= 0.2) best_tar = tar;
    }
    const OperatingPoint chosen = roc.least_error(0.3);
    CHECK(0.3 * (1 - chosen.tar) + 0.7 * chosen.far == near(least));
    CHECK(share_above(roc.genuine(), roc.at_far(0.2).threshold) == best_tar);
    CHECK(tar_on_curve(curve, roc.eer() + 1e-9 - (roc.eer() == 1) * 1e-9) >= 1 - roc.eer() - 1e-6);
    if (roc.eer() > 0) CHECK(tar_on_curve(curve, roc.eer() - 1e-9) <= 1 - roc.eer() + 1e-12);
    for (int i = 0; i < 2000; ++i)
      log_area += tar_on_curve(curve, std::pow(0.01, (i + 0.5) / 2000));
    CHECK(roc.log_auc(0.01) == near(log_area / 2000, 1e-3));
  }
}

TEST_CASE("TAR at FAR never exceeds the target") {
  const OperatingPoint point = Roc({3, 2}, {2, 1}).at_far(0.3);
  CHECK(point.tar == 0.5);
  CHECK(point.far == 0);
  CHECK(point.threshold == 2.5);

  Values impostor(100);
  for (int i = 0; i < 100; ++i) impostor[i] = i;
  for (int count = 0; count <= 100; ++count) {
    CHECK(Roc({50}, impostor).at_far(count / 100.0).far == count / 100.0);
  }
}

TEST_CASE("equal scores are chance") {
  const Roc roc({7, 7}, {7, 7, 7});
  CHECK(roc.auc() == 0.5);
  CHECK(roc.eer() == 0.5);
  CHECK(roc.min_cllr() == 1);
  CHECK(Roc({0}, {0}).cllr() == near(1));
}

TEST_CASE("the most accurate threshold does not split ties") {
  const OperatingPoint point = Roc({-1, -2}, {-2, -2, -2}).least_error(0.4);
  CHECK(point.threshold == -1.5);
  CHECK(0.4 * point.tar + 0.6 * (1 - point.far) == near(0.8));
}

TEST_CASE("thresholds separate adjacent and extreme doubles") {
  for (const double low : {1.0, std::nextafter(1.0, 2), 0.0, -1.7e308, 1.7e308}) {
    const Roc roc({std::nextafter(low, kInfinity)}, {low});
    for (const auto [threshold, far, tar] : roc.curve()) {
      CHECK(far == share_above(roc.impostor(), threshold));
      CHECK(tar == share_above(roc.genuine(), threshold));
    }
  }
  CHECK(Roc({-2000}, {2000}).cllr() == near(2000 / std::log(2)));
}

TEST_CASE("Roc sorts scores of any spread") {
  std::mt19937 random(1);
  for (const int exponents : {1, 10, 2000}) {
    Values scores = tied_scores(5000, -6, random);
    for (int i = 0; i < 20000; ++i) {
      const int exponent = static_cast<int>(random() % exponents) - exponents / 2;
      scores.push_back(std::ldexp(random() / 0x1p31 - 1, exponent) + (i % 2) * 1e9);
    }
    const Roc roc(scores, {0});
    std::sort(scores.begin(), scores.end());
    CHECK(roc.genuine() == scores);
  }
}

TEST_CASE("Roc refuses bad input") {
  CHECK_REFUSED("no genuine", Roc({}, {1}));
  CHECK_REFUSED("no impostor", Roc({1}, {}));
  CHECK_REFUSED("NaN", Roc({1, kNaN}, {0}));
  CHECK_REFUSED("infinite", Roc({1}, {-kInfinity}));
  const Roc roc({1}, {0});
  CHECK_REFUSED("far", roc.at_far(kNaN));
  CHECK_REFUSED("far", roc.at_far(1.5));
  CHECK_REFUSED("negative", roc.at_false_accepts(-1));
  CHECK_REFUSED("p_target", roc.least_error(-0.1));
  CHECK_REFUSED("min_far", roc.log_auc(0));
}
