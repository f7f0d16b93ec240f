// What is usual among the training samples, and which of them are not.
#include <cmath>
#include <numeric>

#include "base/checks.hpp"
#include "base/loops.hpp"
#include "model/training_rows.hpp"
#include "model/variation.hpp"
#include "model/vouching.hpp"
#include "pairs/groups.hpp"
#include "pairs/pair_set.hpp"
#include "pvcore/input_checks.hpp"

namespace pvcore {
namespace {

using Rows = std::vector<Index>;
using Values = std::vector<double>;

constexpr Index kMinSamples = 8;
// The statistics come from evenly spaced rows, so that they cost little beside any fit.
constexpr Index kMedianRows = 15, kMinRows = 128, kMaxRows = 1024, kMaxValues = 1 << 19;

// A row is wild beyond kWildFactor times the distance that holds nine rows in ten. Real embeddings
// stay within 1.6 times. Where the distances vary widely, as in few dimensions, the factor is the
// ratio of that distance to the median, to the power kWildPower.
constexpr double kWildFactor = 5, kWildPower = 4;
// Columns dominate if their deviation is this many times the median column's, and they hold this
// share of the variance. Sparse histograms meet the first condition, but not the second.
constexpr double kDominantDeviation = 50, kDominantShare = 0.9;

// The tolerance for served samples, in deviations of the logarithm of a size. A batch may show one
// unusual person, and single rows arrive by the million.
constexpr double kBatchDeviations = 4, kRowDeviations = 8;
constexpr double kMinLogTolerance = 0.1;  // for sizes that hardly vary
constexpr double kDeviationPerMad = 1.4826;
// The mean length of one camera's or one group's samples differs from everybody's by up to 0.04
// in the logarithm, on every set tried. A scale of 0.9 or 1.1 must still show.
constexpr double kCrowdLengthShift = 0.07;
// Without labels, any number of samples may show only a household.
constexpr Index kPeopleIfUnknown = 4;
// Principal components that were fitted on these very rows stretch them more than they do new ones.
// The logarithm of the ratio stays below this times features / samples. Beyond the limit, a
// threshold from these rows fails on new ones.
constexpr double kOverfitAllowance = 3, kMaxOverfitAllowance = 1.2;

Rows affordable(const Rows& rows, Samples samples) {
  return evenly_spaced(rows, std::clamp(kMaxValues / samples.cols(), kMinRows, kMaxRows));
}

double quantile(Values values, double share) {
  const auto place =
      values.begin() + static_cast<Index>(share * static_cast<double>(values.size() - 1));
  std::nth_element(values.begin(), place, values.end());
  return *place;
}

template <class Visit>
void for_each_row(Samples samples, const Rows& rows, const Visit& visit) {
  Values x(samples.cols());
  for (const Index row : rows) {
    samples.copy_row(row, x.data());
    visit(x);
  }
}

Values distances_from(const Values& point, Samples samples, const Rows& rows) {
  Values distances;
  for_each_row(samples, rows, [&](const Values& x) {
    distances.push_back(std::sqrt(squared_distance(x.data(), point.data(), length(x))));
  });
  return distances;
}

Values median_row(Samples samples, const Rows& rows) {
  std::vector<Values> few;
  for_each_row(samples, evenly_spaced(rows, kMedianRows),
               [&](const Values& x) { few.push_back(x); });
  Values median(samples.cols()), column(few.size());
  for (Index j = 0; j < samples.cols(); ++j) {
    for (Index k = 0; k < length(few); ++k) column[k] = few[k][j];
    median[j] = median_of(column.begin(), column.end());
  }
  return median;
}

Values mean_row(Samples samples, const Rows& rows) {
  // Taken about the first row, the mean of a constant column is exact.
  Values mean(samples.cols()), shift(samples.cols());
  samples.copy_row(rows[0], mean.data());
  for_each_row(samples, rows, [&](const Values& x) {
    for (Index j = 0; j < length(x); ++j) shift[j] += x[j] - mean[j];
  });
  add_scaled(1 / static_cast<double>(rows.size()), shift.data(), mean.data(), length(mean));
  return mean;
}

struct Triage {
  Rows zero, wild, ordinary;
};

Triage triage(Samples samples, const Rows& rows) {
  Triage sorted;
  Rows rest;
  for (const Index row : rows) (is_zero_row(samples, row) ? sorted.zero : rest).push_back(row);
  if (rest.empty()) return sorted;
  const Values distances = distances_from(median_row(samples, rest), samples, rest);
  const double median = quantile(distances, 0.5), most = quantile(distances, 0.9);
  const bool judged = median > 0 && length(rest) >= kMinSamples;
  const double limit =
      judged ? most * std::max(kWildFactor, std::pow(most / median, kWildPower)) : 0;
  for (Index k = 0; k < length(rest); ++k) {
    (judged && distances[k] > limit ? sorted.wild : sorted.ordinary).push_back(rest[k]);
  }
  return sorted;
}

Values column_variances(Samples samples, const Rows& rows) {
  const Values mean = mean_row(samples, rows);
  Values variances(mean.size());
  const double weight = 1 / static_cast<double>(rows.size());
  for_each_row(samples, rows, [&](const Values& x) {
    for (Index j = 0; j < length(x); ++j)
      variances[j] += weight * (x[j] - mean[j]) * (x[j] - mean[j]);
  });
  return variances;
}

Rows dominant_columns(const Values& variances, double total) {
  Values varying = variances;
  drop_if(varying, [](double variance) { return variance == 0; });
  if (varying.empty()) return {};
  const double bar = kDominantDeviation * kDominantDeviation * quantile(varying, 0.5);
  Rows columns;
  double held = 0;
  for (Index j = 0; j < length(variances); ++j) {
    if (variances[j] > bar) columns.push_back(j), held += variances[j];
  }
  return held > kDominantShare * total ? columns : Rows{};
}

/// A quantile is one sample's own value, which would show in the file that it was trained on.
double rounded(double value) {
  constexpr double kSteps = 256;  // Each is under 1% of the value, and so within every tolerance.
  int exponent = 0;
  const double fraction = std::frexp(value, &exponent);
  return std::ldexp(std::round(fraction * kSteps) / kSteps, exponent);
}

UsualSize usual_size(const Values& sizes, double allowance) {
  const double median = rounded(quantile(sizes, 0.5));
  if (median == 0) return {};
  Values deviations;
  for (const double size : sizes) {
    if (size > 0) deviations.push_back(std::abs(std::log(size / median)));
  }
  const double deviation = kDeviationPerMad * quantile(deviations, 0.5);
  const double for_row = std::max(kRowDeviations * deviation, 2 * quantile(deviations, 1));
  const auto factor = [&](double tolerance) {
    return std::min(rounded(std::exp(tolerance + allowance)), kMaxMagnitude);
  };
  return {median, factor(kBatchDeviations * deviation), factor(for_row)};
}

/// A low estimate where the labels do not tell.
Index count_people(const PairSet& pairs) {
  if (pairs.is_listed()) return std::max(kPeopleIfUnknown, length(pairs.rows()) / 20);
  return Groups::by(pairs.identities()).count();
}

}  // namespace

std::optional<TrainingStatistics> training_statistics(const Dataset& data) {
  return training_statistics(data, data.pairs().n_same() > 0);
}

std::optional<TrainingStatistics> training_statistics(const Dataset& data, bool knows_people) {
  const Samples samples = data.samples();
  const Rows& all = data.pairs().rows();
  const Rows rows = triage(samples, affordable(all, samples)).ordinary;
  if (length(rows) < kMinSamples) return {};
  Values mean = mean_row(samples, rows);
  const Values lengths = distances_from(Values(mean.size()), samples, rows);
  const Values distances = distances_from(mean, samples, rows);

  // New people differ from n people by about exp(1 / n). They lie further still from their mean, if
  // those few happen to look alike.
  const double novelty =
      1 / static_cast<double>(knows_people ? count_people(data.pairs()) : kPeopleIfUnknown);
  double stretch = 0;
  // Principal components are centred: exactly, or as nearly as a part of the rows can show.
  const double chance =
      std::sqrt(1 / static_cast<double>(rows.size()) - 1 / static_cast<double>(all.size()));
  if (std::sqrt(dot(mean.data(), mean.data(), length(mean))) <=
      (2 * chance + 1e-4) * quantile(distances, 0.5)) {
    const double crowding = static_cast<double>(samples.cols()) / static_cast<double>(all.size());
    stretch = std::min(kOverfitAllowance * crowding, kMaxOverfitAllowance);
  }
  const double allowance = kMinLogTolerance + novelty + stretch;
  TrainingStatistics usual{std::move(mean), usual_size(lengths, allowance),
                           usual_size(distances, allowance + novelty)};
  const auto [shortest, longest] = std::minmax_element(lengths.begin(), lengths.end());
  if (samples.cols() >= kMinWidth && *longest - *shortest < 2 * kUnitTolerance * *longest) {
    usual.length.batch_factor = usual.length.row_factor = kFixedLengthFactor;
  }
  if (knows_people) usual.variation = variation_of(data, rows, usual);
  if (usual.variation) usual.variation->length_shift = kCrowdLengthShift + stretch;
  usual.rows = std::make_shared<const TrainingRows>(samples, rows, length(all));
  return usual;
}

TrainingProblems training_problems(Samples samples) {
  if (samples.rows() == 0 || samples.cols() == 0) return {};
  check_values(samples, "X");
  Triage sorted = triage(samples, first_numbers(samples.rows()));
  TrainingProblems problems{std::move(sorted.zero), std::move(sorted.wild), {}, 0};
  if (sorted.ordinary.empty()) return problems;
  const Values variances = column_variances(samples, affordable(sorted.ordinary, samples));
  const double total = std::accumulate(variances.begin(), variances.end(), 0.0);
  problems.dominant_columns = dominant_columns(variances, total);
  problems.spread = std::sqrt(total);
  return problems;
}

}  // namespace pvcore
