// A rate's interval is Clopper and Pearson's, for as many independent pairs as would vary alike.
// That variance is the jackknife's, which leaves out each person in turn.
#include "metrics/tally.hpp"

#include <cmath>
#include <tuple>

#include "metrics/quantiles.hpp"

namespace pvcore {
namespace {

constexpr double kIntervalEnd = 0.975;  // of a two-sided 95% interval

/// P(X < x) for X ~ Beta(a, b), by Lentz's evaluation of its continued fraction.
double beta_below(double x, double a, double b) {
  const bool is_mirrored = x > (a + 1) / (a + b + 2);  // It converges quickly below the mean.
  const double log_beta = std::lgamma(a) + std::lgamma(b) - std::lgamma(a + b);
  const double density = std::exp(a * std::log(x) + b * std::log1p(-x) - log_beta);
  if (is_mirrored) x = 1 - x, std::swap(a, b);
  double fraction = 1, c = 1, d = 0;
  for (double m = 0, change = 0; std::abs(change - 1) > 1e-12; ++m) {
    for (const double term : {-(a + m) * (a + b + m) * x / ((a + 2 * m) * (a + 2 * m + 1)),
                              (m + 1) * (b - m - 1) * x / ((a + 2 * m + 1) * (a + 2 * m + 2))}) {
      c = 1 + term / c, d = 1 / (1 + term * d);
      fraction *= change = c * d;
    }
  }
  return is_mirrored ? 1 - density / (a * fraction) : density / (a * fraction);
}

double beta_quantile(double probability, double a, double b) {
  double low = 0, high = 1;
  while (high - low > 1e-15) {
    const double middle = (low + high) / 2;
    (beta_below(middle, a, b) < probability ? low : high) = middle;
  }
  return high;
}

/// Of `size` trials and one more event, which weighs `cluster` trials.
double upper_end(double rate, double size, double cluster) {
  if (rate == 1) return 1;
  const double events = rate * size;
  // This keeps the mean and the variance of the sum.
  const double weight = (events + cluster * cluster) / (events + cluster);
  return beta_quantile(kIntervalEnd, (events + cluster) / weight, (size - events) / weight);
}

std::pair<double, std::array<double, 2>> rate_of(const Tallies& people, bool same) {
  double n = 0, ends = 0, errors = 0, squares = 0, most = 0;
  for (const auto& [_, person] : people) {
    const double own = person.pairs[same];
    n += own > 0, ends += own, errors += person.errors[same];
    squares += own * own, most = std::max(most, own);
  }
  if (n == 0) return {NAN, {NAN, NAN}};
  // A same pair has both its ends in one person's tally.
  const double rate = errors / ends, n_pairs = ends / 2, pairs_per_end = same ? 0.5 : 1;
  if (most * pairs_per_end >= n_pairs) return {rate, {0, 1}};  // Nothing shows how people differ.

  double variance = 0;
  for (const auto& [_, person] : people) {
    const double own = person.pairs[same] * pairs_per_end;
    variance += std::pow((person.errors[same] * pairs_per_end - rate * own) / (n_pairs - own), 2);
  }
  // Student's quantile t stands in for the normal one: t^2 / (t^2 + n - 1) has a beta distribution.
  const double share = beta_quantile(2 * kIntervalEnd - 1, 0.5, (n - 1) / 2);
  const double t_squared = (n - 1) * share / (1 - share);
  variance *= (n - 1) / n * t_squared / std::pow(normal_deviate(1 - kIntervalEnd), 2);

  // At worst all the pairs of one person, or of two, are decided alike.
  const double worth = ends * ends / squares;
  const double fewest = std::min(n_pairs, same ? worth : worth * (worth - 1) / 2);
  const double size = variance > 0 ? std::min(n_pairs, rate * (1 - rate) / variance) : fewest;
  // A few errors cannot show how they cluster, so the next may come from a larger cluster than any
  // so far: one midway, on a log scale, between the mean so far and the worst case.
  const double cluster = std::sqrt(std::max(size / fewest, 1.0));
  return {rate, {1 - upper_end(1 - rate, size, 1), upper_end(rate, size, cluster)}};
}

}  // namespace

ErrorRates rates_among(const Tallies& people) {
  ErrorRates rates;
  std::tie(rates.far, rates.far_interval) = rate_of(people, false);
  std::tie(rates.frr, rates.frr_interval) = rate_of(people, true);
  for (const auto& [_, person] : people) {
    rates.n_people += person.pairs[0] + person.pairs[1] > 0;
    rates.n_different += static_cast<Index>(person.pairs[0]);
    rates.n_same += static_cast<Index>(person.pairs[1]);
  }
  rates.n_different /= 2, rates.n_same /= 2;
  return rates;
}

}  // namespace pvcore
