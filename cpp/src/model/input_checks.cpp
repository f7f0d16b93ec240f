// Served samples against a model's training statistics.
#include "pvcore/input_checks.hpp"

#include <cmath>

#include "base/checks.hpp"
#include "base/loops.hpp"

namespace pvcore {
namespace {

using Kind = InputProblem::Kind;

constexpr Index kMinZeroWidth = 4;
// A wrong scale or offset affects every row, so a few microseconds' worth of them will show it.
constexpr Index kMaxCheckedValues = 1 << 16;
constexpr Index kMinBatch = 8;           // rows whose median is judged as a batch's
constexpr double kUnitTolerance = 1e-3;  // of a length of 1, after rounding to half precision
// In d dimensions a sample is f times too short by chance about once in f^d, so short ones get a
// further factor of exp(kShortByChance / d).
constexpr double kShortByChance = 8;
// A common offset shows in the mean of a crowd long before it shows in each distance. One person
// or one group lies off centre too, but is less spread out than the training samples. Both
// constants are shares of those samples' usual distance from their mean.
constexpr Index kMinCrowd = 32;
constexpr double kCrowdSpread = 0.9, kMinCrowdOffset = 0.6;
constexpr Index kNamedRows = 5;

/// Rows of a table, or the two ends of each of some pairs.
struct Input {
  Samples samples;
  const Span<const IndexPair>* pairs = nullptr;

  Index size() const { return pairs ? 2 * pairs->size() : samples.rows(); }
  /// Its number as the caller counts.
  Index place(Index k) const { return pairs ? k / 2 : k; }
  Index row(Index k) const {
    if (!pairs) return k;
    const Index row = k % 2 ? (*pairs)[k / 2].second : (*pairs)[k / 2].first;
    require(row >= 0 && row < samples.rows(), "pair ", k / 2, " refers to row ", row, " of ",
            samples.rows());
    return row;
  }
  void note(Index k, std::vector<Index>& places) const {
    if (places.empty() || places.back() != place(k)) places.push_back(place(k));
  }
  std::string name(const std::vector<Index>& places) const {
    std::string text = std::string(pairs ? "pair" : "row") + (length(places) > 1 ? "s " : " ");
    for (Index k = 0; k < std::min(length(places), kNamedRows); ++k) {
      text += (k ? ", " : "") + std::to_string(places[k]);
    }
    const Index more = length(places) - kNamedRows;
    return more > 0 ? text + " and " + std::to_string(more) + " more" : text;
  }
};

template <class... Parts>
std::string text(const Parts&... parts) {
  std::ostringstream stream;
  stream.precision(3);
  (stream << ... << parts);
  return stream.str();
}

std::optional<InputProblem> zeros(const Input& input) {
  if (input.size() > input.samples.rows() && !zeros({input.samples})) return {};
  std::vector<Index> places;
  for (Index k = 0; k < input.size(); ++k) {
    if (is_zero_row(input.samples, input.row(k))) input.note(k, places);
  }
  if (places.empty()) return {};
  return InputProblem{Kind::kZero, places,
                      text("has a vector of all zeros in ", input.name(places),
                           ", as from an extractor that failed. Such a vector matches nobody")};
}

struct Measured {
  Index k;
  double length, distance;
};

struct Measurements {
  std::vector<Measured> rows;
  double offset = 0;  ///< Of their mean from the training mean.
};

Measurements measure(const Input& input, const TrainingStatistics& usual) {
  const Index width = input.samples.cols();
  const Index count = std::min(input.size(), std::max(kMinCrowd, kMaxCheckedValues / width));
  Measurements measured;
  std::vector<double> x(width), sum(width);
  for (Index step = 0; step < count; ++step) {
    const Index k = step * input.size() / count;
    input.samples.copy_row(input.row(k), x.data());
    const double size = std::sqrt(dot(x.data(), x.data(), width));
    if (!(size > 0 && std::isfinite(size))) continue;
    for (Index j = 0; j < width; ++j) {
      x[j] -= usual.mean[j];
      sum[j] += x[j];
    }
    measured.rows.push_back({k, size, std::sqrt(dot(x.data(), x.data(), width))});
  }
  if (measured.rows.empty()) return measured;
  measured.offset =
      std::sqrt(dot(sum.data(), sum.data(), width)) / static_cast<double>(measured.rows.size());
  return measured;
}

double median_of(const std::vector<Measured>& rows, double Measured::* size) {
  std::vector<double> sizes;
  for (const Measured& row : rows) sizes.push_back(row.*size);
  const auto middle = sizes.begin() + length(sizes) / 2;
  std::nth_element(sizes.begin(), middle, sizes.end());
  return *middle;
}

struct Outliers {
  double size;
  std::vector<Index> places;  ///< Empty if it is the batch.
};

/// `excess` is the factor by which a size differs from the usual one.
template <class Excess>
std::optional<Outliers> outliers(const Input& input, const std::vector<Measured>& rows,
                                 double Measured::* size, const UsualSize& usual,
                                 const Excess& excess) {
  if (usual.median == 0) return {};
  if (length(rows) >= kMinBatch) {
    const double median = median_of(rows, size);
    if (excess(median / usual.median) > usual.batch_factor) return Outliers{median, {}};
  }
  Outliers found{0, {}};
  for (const Measured& row : rows) {
    if (excess(row.*size / usual.median) <= usual.row_factor) continue;
    if (found.places.empty()) found.size = row.*size;
    input.note(row.k, found.places);
  }
  return found.places.empty() ? std::nullopt : std::optional(found);
}

std::string where(const Input& input, const Outliers& found) {
  return found.places.empty() ? "" : " in " + input.name(found.places);
}

std::optional<InputProblem> wrong_length(const Input& input, const std::vector<Measured>& rows,
                                         const UsualSize& usual, bool any_scale) {
  const double leeway = std::exp(kShortByChance / static_cast<double>(input.samples.cols()));
  const auto either_way = [&](double ratio) { return std::max(ratio, 1 / (ratio * leeway)); };
  auto found = outliers(input, rows, &Measured::length, usual, either_way);
  // A length of exactly 1 is no accident, so it takes only a quarter of the evidence.
  const bool normalised = std::all_of(rows.begin(), rows.end(), [](const Measured& row) {
    return std::abs(row.length - 1) < kUnitTolerance;
  });
  if (normalised && input.samples.cols() >= kMinZeroWidth && usual.median > 0 &&
      std::pow(std::max(usual.median, 1 / usual.median), 4) > usual.batch_factor) {
    found = Outliers{1, {}};
  }
  if (!found) return {};
  const char* cause = normalised ? "They are normalised, and the training samples were not"
                      : std::abs(usual.median - 1) < kUnitTolerance
                          ? "The training samples were normalised: do the same to these"
                          : "Scale and centre them as the training samples were";
  const char* effect = any_scale
                           ? ". It ignores a mere scale, but not an offset or another extractor. "
                           : ", so its scores and threshold do not hold. ";
  return InputProblem{
      Kind::kLength, found->places,
      text("has vectors of length ", found->size, where(input, *found),
           ", but the model was trained on lengths near ", usual.median, effect, cause)};
}

bool is_displaced_crowd(const Measurements& measured, const UsualSize& usual) {
  if (length(measured.rows) < kMinCrowd || usual.median == 0) return false;
  const double offset = measured.offset / usual.median;
  const double distance = median_of(measured.rows, &Measured::distance) / usual.median;
  return offset > std::max(kMinCrowdOffset, std::sqrt(usual.batch_factor - 1)) &&
         distance * distance - offset * offset > kCrowdSpread * kCrowdSpread;
}

std::optional<InputProblem> wrong_position(const Input& input, const Measurements& measured,
                                           const UsualSize& usual) {
  constexpr char kAdvice[] =
      ", so the model's scores and threshold do not hold. Check that the extractor, the centring "
      "and the order of the columns are those of training";
  const auto outward = [](double ratio) { return ratio; };
  const auto found = outliers(input, measured.rows, &Measured::distance, usual, outward);
  if (is_displaced_crowd(measured, usual)) {
    return InputProblem{Kind::kPosition,
                        {},
                        text("has vectors with a common offset: their mean is ", measured.offset,
                             " from the training mean, about which the training samples spread by ",
                             usual.median, kAdvice)};
  }
  if (!found) return {};
  return InputProblem{
      Kind::kPosition, found->places,
      text("has vectors", where(input, *found), " that lie ", found->size / usual.median,
           " times as far from the training mean as the training samples did", kAdvice)};
}

/// Whether multiplying a sample by a positive number leaves its scores as they are.
bool ignores_scale(const Model& model) {
  const auto is_linear = [](const Step& step) {
    return std::holds_alternative<Columns>(step) || std::holds_alternative<Projection>(step);
  };
  for (const NormalisedTerm& term : model.normalised_terms()) {
    if (!ignores_scale(term.model())) return false;
  }
  return std::all_of(model.terms().begin(), model.terms().end(), [&](const Term& term) {
    const auto step = std::find_if_not(term.map.begin(), term.map.end(), is_linear);
    return step != term.map.end() && std::holds_alternative<UnitLength>(*step);
  });
}

std::vector<InputProblem> problems_of(const Model& model, const Input& input) {
  require(input.samples.cols() == model.n_features(), "the samples have ", input.samples.cols(),
          " features, but the model expects ", model.n_features());
  std::vector<InputProblem> problems;
  if (auto problem = zeros(input)) problems.push_back(std::move(*problem));
  if (!model.training) return problems;

  const TrainingStatistics& usual = *model.training;
  require(length(usual.mean) == model.n_features(), "the model has ", model.n_features(),
          " features, but its training mean has ", usual.mean.size());
  const Measurements measured = measure(input, usual);
  if (measured.rows.empty()) return problems;
  auto problem = wrong_length(input, measured.rows, usual.length, ignores_scale(model));
  if (!problem) problem = wrong_position(input, measured, usual.distance);
  if (problem) problems.push_back(std::move(*problem));
  return problems;
}

}  // namespace

bool is_zero_row(Samples samples, Index row) {
  const Index width = samples.cols();
  const auto all_zero = [&](const auto* table) {
    return std::all_of(table + row * width, table + (row + 1) * width,
                       [](auto x) { return x == 0; });
  };
  if (width < kMinZeroWidth) return false;
  return samples.floats() ? all_zero(samples.floats()) : all_zero(samples.doubles());
}

std::vector<InputProblem> input_problems(const Model& model, Samples samples) {
  return problems_of(model, {samples});
}

std::vector<InputProblem> input_problems(const Model& model, const Pairs& pairs) {
  return problems_of(model, {pairs.samples, &pairs.index});
}

}  // namespace pvcore
