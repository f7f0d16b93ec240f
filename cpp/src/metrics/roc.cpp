#include "pvcore/roc.hpp"

#include <cmath>
#include <limits>

#include "base/checks.hpp"
#include "base/loops.hpp"
#include "metrics/rates.hpp"
#include "metrics/sort_scores.hpp"

namespace pvcore {
namespace {

constexpr double kBeyond = std::numeric_limits<double>::infinity();

/// How many scores of each class a threshold accepts.
struct Accepted {
  Index genuine;
  Index impostor;
};

void check_and_sort(std::vector<double>& scores, const char* name) {
  require(!scores.empty(), "there are no ", name, " scores: a ROC needs pairs of both classes");
  if (!all_within(scores.data(), length(scores), std::numeric_limits<double>::max())) {
    const auto bad =
        std::find_if(scores.begin(), scores.end(), [](double x) { return !std::isfinite(x); });
    fail("scores must be finite, but ", name, " score ", bad - scores.begin(), " is ",
         std::isnan(*bad) ? "NaN" : "infinite");
  }
  sort_scores(scores);
}

double highest_rejected(const std::vector<double>& scores, Index accepted) {
  return accepted < length(scores) ? scores[length(scores) - 1 - accepted] : -kBeyond;
}

double lowest_accepted(const std::vector<double>& scores, Index accepted) {
  return accepted > 0 ? scores[length(scores) - accepted] : kBeyond;
}

/// How far a threshold lies beyond an end: half the mean gap between scores, so that it follows
/// their scale, or 1/2 if they are all equal.
double end_margin(const Roc& roc) {
  const auto &genuine = roc.genuine(), &impostor = roc.impostor();
  const double half_range =
      std::max(genuine.back(), impostor.back()) / 2 - std::min(genuine[0], impostor[0]) / 2;
  const double n_gaps = static_cast<double>(genuine.size() + impostor.size() - 1);
  return half_range > 0 ? half_range / n_gaps : 0.5;
}

OperatingPoint operating_point(const Roc& roc, Accepted accepted) {
  const double below = std::max(highest_rejected(roc.genuine(), accepted.genuine),
                                highest_rejected(roc.impostor(), accepted.impostor));
  const double above = std::min(lowest_accepted(roc.genuine(), accepted.genuine),
                                lowest_accepted(roc.impostor(), accepted.impostor));
  double threshold = below / 2 + above / 2;
  if (above == kBeyond) threshold = below + end_margin(roc);
  if (below == -kBeyond) threshold = above - end_margin(roc);
  // Rounding must not put it on the wrong side of either neighbour.
  if (threshold >= above) threshold = std::nextafter(above, -kBeyond);
  return {std::max(threshold, below), share(accepted.impostor, roc.impostor()),
          share(accepted.genuine, roc.genuine())};
}

/// Calls visit(before, after) for each distinct genuine score, from the highest down, with what a
/// threshold just above it and just below it accepts. Between these rises the curve is level.
template <class Visit>
void for_each_rise(const Roc& roc, const Visit& visit) {
  const auto &genuine = roc.genuine(), &impostor = roc.impostor();
  Accepted at{0, 0};
  while (at.genuine < length(genuine)) {
    const double score = highest_rejected(genuine, at.genuine);
    while (highest_rejected(impostor, at.impostor) > score) ++at.impostor;
    const Accepted before = at;
    while (highest_rejected(impostor, at.impostor) == score) ++at.impostor;
    while (highest_rejected(genuine, at.genuine) == score) ++at.genuine;
    visit(before, at);
  }
}

/// The mean of ln(1 + e^(sign * score)).
double mean_softplus(const std::vector<double>& scores, double sign) {
  double sum = 0;
  for (const double score : scores) {
    sum += std::max(sign * score, 0.0) + std::log1p(std::exp(-std::abs(score)));
  }
  return sum / static_cast<double>(scores.size());
}

std::vector<Accepted> convex_hull(const Roc& roc) {
  std::vector<Accepted> hull{{0, 0}};
  const auto extend = [&](Accepted c) {
    for (; hull.size() > 1; hull.pop_back()) {
      const Accepted a = hull[hull.size() - 2], b = hull.back();
      const bool bends_down = (b.genuine - a.genuine) * (c.impostor - b.impostor) >
                              (c.genuine - b.genuine) * (b.impostor - a.impostor);
      if (bends_down) break;
    }
    hull.push_back(c);
  };
  for_each_rise(roc, [&](Accepted, Accepted after) { extend(after); });
  extend({length(roc.genuine()), length(roc.impostor())});
  return hull;
}

}  // namespace

Roc::Roc(std::vector<double> genuine, std::vector<double> impostor)
    : genuine_(std::move(genuine)), impostor_(std::move(impostor)) {
  check_and_sort(genuine_, "genuine");
  check_and_sort(impostor_, "impostor");
}

double Roc::auc() const {
  Index half_wins = 0;
  for_each_rise(*this, [&](Accepted before, Accepted after) {
    half_wins += (after.genuine - before.genuine) *
                 (2 * length(impostor_) - before.impostor - after.impostor);
  });
  return static_cast<double>(half_wins) /
         static_cast<double>(2 * length(genuine_) * length(impostor_));
}

double Roc::log_auc(double min_far) const {
  require_probability(min_far, "min_far");
  // A rise is a ramp from 0 at FAR a to 1 at FAR b. Integrate it against d(ln FAR).
  double area = 0;
  for_each_rise(*this, [&](Accepted before, Accepted after) {
    const double a = share(before.impostor, impostor_), b = share(after.impostor, impostor_);
    const double start = std::max(a, min_far), end = std::max(b, min_far);
    const double ramp = end > start ? (end - start - a * std::log(end / start)) / (b - a) : 0;
    area += static_cast<double>(after.genuine - before.genuine) * (ramp - std::log(end));
  });
  return area / (static_cast<double>(genuine_.size()) * -std::log(min_far));
}

double Roc::eer() const {
  // FAR + TAR - 1 grows along the curve, from -1. Find the segment on which it reaches 0.
  double far = 0, excess = -1, crossing = 0;
  const auto reach = [&](Accepted point) {
    if (excess >= 0) return;
    const double next_far = share(point.impostor, impostor_);
    const double next_excess = next_far - share(length(genuine_) - point.genuine, genuine_);
    if (next_excess >= 0) crossing = far + (next_far - far) * excess / (excess - next_excess);
    far = next_far;
    excess = next_excess;
  };
  for_each_rise(*this, [&](Accepted before, Accepted after) {
    reach(before);
    reach(after);
  });
  return crossing;
}

OperatingPoint Roc::at_far(double far) const {
  return at_false_accepts(allowed_false_accepts(far, length(impostor_)));
}

OperatingPoint Roc::at_false_accepts(Index count) const {
  require(count >= 0, "the number of false accepts must not be negative, but is ", count);
  const double rejected = highest_rejected(impostor_, count);
  return operating_point(*this,
                         {count_above(genuine_, rejected), count_above(impostor_, rejected)});
}

OperatingPoint Roc::least_error(double p_target) const {
  require(p_target >= 0 && p_target <= 1, "p_target must be between 0 and 1, not ", p_target);
  Accepted best{0, 0};
  double least = p_target;
  for_each_rise(*this, [&](Accepted, Accepted after) {
    const double error = p_target * share(length(genuine_) - after.genuine, genuine_) +
                         (1 - p_target) * share(after.impostor, impostor_);
    if (error < least) {
      least = error;
      best = after;
    }
  });
  return operating_point(*this, best);
}

double Roc::cllr() const {
  return (mean_softplus(genuine_, -1) + mean_softplus(impostor_, 1)) / (2 * std::log(2.0));
}

double Roc::min_cllr() const {
  // The best monotone map (pool adjacent violators) gives the scores under an edge of the curve's
  // convex hull the likelihood ratio p / q, the edge's slope.
  const std::vector<Accepted> hull = convex_hull(*this);
  double bits = 0;
  for (std::size_t i = 1; i < hull.size(); ++i) {
    const double p = share(hull[i].genuine - hull[i - 1].genuine, genuine_);
    const double q = share(hull[i].impostor - hull[i - 1].impostor, impostor_);
    if (p > 0 && q > 0) bits += p * std::log2(1 + q / p) + q * std::log2(1 + p / q);
  }
  return bits / 2;
}

std::vector<OperatingPoint> Roc::curve() const {
  std::vector<OperatingPoint> points;
  points.reserve(genuine_.size() + impostor_.size() + 1);
  for (Accepted at{0, 0};;) {
    points.push_back(operating_point(*this, at));
    const double score =
        std::max(highest_rejected(genuine_, at.genuine), highest_rejected(impostor_, at.impostor));
    if (score == -kBeyond) return points;
    while (highest_rejected(genuine_, at.genuine) == score) ++at.genuine;
    while (highest_rejected(impostor_, at.impostor) == score) ++at.impostor;
  }
}

}  // namespace pvcore
