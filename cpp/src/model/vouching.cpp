// A single sample shows only a gross change. A crowd also shows a small change of scale, or that
// its variance lies in other directions, and the more clearly the more people it holds.
#include "model/vouching.hpp"

#include <cmath>

#include "base/checks.hpp"
#include "base/loops.hpp"
#include "linalg/dense.hpp"
#include "model/variation.hpp"

namespace pvcore {
namespace {

constexpr Index kMinBatch = 8;  // rows whose median is judged as a batch's
// In d dimensions a sample is f times too short by chance about once in f^d, so short ones get a
// further factor of exp(kShortByChance / d).
constexpr double kShortByChance = 8;
// A length of exactly 1 is no accident. So against the usual length it takes only this share of
// the evidence that a batch's takes: for one row, and for several or one that is exact to single
// precision.
constexpr double kNormalisedRow = 0.75, kNormalisedBatch = 0.25;
constexpr double kExactUnitTolerance = 1e-6;
constexpr Index kMinNormalisedBatch = 3;
// A common offset shows in the mean of a crowd long before it shows in each distance. One person
// or one group lies off centre too, but is less spread out than the training samples. Both
// constants are shares of those samples' usual distance from their mean.
constexpr Index kMinCrowd = 32;
constexpr double kCrowdSpread = 0.9, kMinCrowdOffset = 0.6;
// Deviations that chance does not reach: for rows, which arrive by the million, and for a crowd.
constexpr double kRowDeviationsOff = 6, kCrowdDeviationsOff = 4;
// Another network's vectors are unrelated to the training mean and axes. One group or camera can
// differ from everybody too, but keeps more than this part of what sets them apart from such.
constexpr double kKeptByAnyGroup = 0.4;
// One person can be further from the usual than any group, but is less spread out than a crowd,
// and worth fewer samples than this.
constexpr double kLeastCrowd = 5;
constexpr Index kMaxCrowd = 4096;    // A crowd is copied, and more rows would show nothing more.
constexpr Index kComparedRows = 64;  // Their pairs show how many people a crowd is worth.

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

bool is_unit(double length) { return std::abs(length - 1) < kUnitTolerance; }

bool is_far_from_unit(const UsualSize& usual, double evidence) {
  return !is_unit(usual.median) &&
         std::abs(std::log(usual.median)) > evidence * std::log(usual.batch_factor);
}

/// The mean of centred samples is noise, and says nothing of where new ones point.
bool shares_a_mean(const Variation& usual) {
  return usual.alignment.mean > usual.alignment.deviation;
}

/// How many independent samples the centred rows are worth: 1 over their mean squared cosine.
/// One person's rows count as two or three, however many they are.
double effective_count(const Mat& rows) {
  const Index n = std::min<Index>(rows.rows(), kComparedRows);
  Mat some(n, rows.cols());
  for (Index i = 0; i < n; ++i) some.row(i) = rows.row(i * rows.rows() / n).normalized();
  double sum = static_cast<double>(n);
  for (Index i = 0; i < n; ++i) {
    for (Index j = 0; j < i; ++j) {
      sum += 2 * std::pow(dot(some.row(i).data(), some.row(j).data(), some.cols()), 2);
    }
  }
  return static_cast<double>(n * n) / sum;
}

}  // namespace

bool is_zero_row(Samples samples, Index row) {
  const Index width = samples.cols();
  const auto all_zero = [&](const auto* table) {
    return std::all_of(table + row * width, table + (row + 1) * width,
                       [](auto x) { return x == 0; });
  };
  if (width < kMinWidth) return false;
  return samples.floats() ? all_zero(samples.floats()) : all_zero(samples.doubles());
}

Voucher::Voucher(const Model& model, const std::optional<TrainingStatistics>& usual)
    : ignores_scale_(ignores_scale(model)), x_(model.n_features()) {
  // A fit without labels may have seen a single person, and has set no threshold to vouch for.
  const bool set_its_threshold = model.threshold < kInfinity && !model.threshold_is_given;
  if (model.training && (model.calibration || set_its_threshold || model.training->variation)) {
    usual_ = &*model.training;
  }
  if (usual) usual_ = &*usual;
  if (!usual_) return;
  require(length(usual_->mean) == width(), "the model has ", width(),
          " features, but its training mean has ", usual_->mean.size());
  mean_length_ = view(usual_->mean).norm();
  typical_length_ = typical_length(*usual_);
  if (usual_->length.median == 0 || usual_->distance.median == 0) usual_ = nullptr;
}

Voucher::Measures Voucher::measure(Samples samples, Index row) {
  double* x = x_.data();
  const double* mean = usual_->mean.data();
  samples.copy_row(row, x);
  const double size = std::sqrt(dot(x, x, width()));
  const double alignment = dot(x, mean, width()) / (size * mean_length_);
  if (ignores_scale_ && size > 0) {
    const double scale = typical_length_ / size;
    for (double& value : x_) value *= scale;
  }
  return {size, std::sqrt(squared_distance(x, mean, width())), alignment};
}

std::optional<Fault> Voucher::size_fault(const Measures& measures,
                                         double UsualSize::* factor) const {
  const UsualSize& usual = usual_->length;
  const double ratio = measures.length / usual.median;
  const double leeway = usual.row_factor > kFixedLengthFactor
                            ? std::exp(kShortByChance / static_cast<double>(width()))
                            : 1;
  const bool may_be_short = width() < kMinWidth;
  if (!ignores_scale_ &&
      (ratio > usual.*factor || (!may_be_short && ratio * leeway * usual.*factor < 1))) {
    return Fault{Fault::kLength, measures.length, is_unit(measures.length)};
  }
  const double distance = measures.distance / usual_->distance.median;
  if (distance > usual_->distance.*factor) return Fault{Fault::kDistance, distance};
  return {};
}

std::optional<Fault> Voucher::fault_of(Samples samples, Index row) {
  if (is_zero_row(samples, row)) return Fault{Fault::kZero};
  if (!usual_) return {};
  const Measures measures = measure(samples, row);
  const bool is_exact = std::abs(measures.length - 1) < kExactUnitTolerance;
  if (!ignores_scale_ && width() >= kMinWidth && is_unit(measures.length) &&
      is_far_from_unit(usual_->length, is_exact ? kNormalisedBatch : kNormalisedRow)) {
    return Fault{Fault::kLength, 1, true};
  }
  if (const auto fault = size_fault(measures, &UsualSize::row_factor)) return fault;
  if (!usual_->variation || !shares_a_mean(*usual_->variation)) return {};
  const UsualValue& usual = usual_->variation->alignment;
  const double least =
      std::min(kKeptByAnyGroup * usual.mean, usual.mean - kRowDeviationsOff * usual.deviation);
  if (measures.alignment < least) return Fault{Fault::kAlignment, measures.alignment};
  return {};
}

std::optional<Fault> Voucher::fault_of_batch(Samples samples, const std::vector<Index>& rows) {
  const Index n = length(rows);
  if (!usual_ || n < kMinNormalisedBatch) return {};
  Vec lengths(n), distances(n);
  RowVec sum = RowVec::Zero(width());
  for (Index k = 0; k < n; ++k) {
    const Measures measures = measure(samples, rows[k]);
    lengths[k] = measures.length, distances[k] = measures.distance;
    add_scaled(1.0, x_.data(), sum.data(), width());
  }
  if (!ignores_scale_ && width() >= kMinWidth &&
      std::all_of(lengths.begin(), lengths.end(), is_unit) &&
      is_far_from_unit(usual_->length, kNormalisedBatch)) {
    return Fault{Fault::kLength, 1, true};
  }
  if (n < kMinBatch) return {};
  const Measures median{median_of(lengths.begin(), lengths.end()),
                        median_of(distances.begin(), distances.end()), 0};
  if (const auto fault = size_fault(median, &UsualSize::batch_factor)) return fault;
  if (const auto fault = crowd_fault(samples, rows)) return fault;

  const UsualSize& usual = usual_->distance;
  const double offset = (sum / static_cast<double>(n) - view(usual_->mean)).norm() / usual.median;
  const bool is_spread =
      std::pow(median.distance / usual.median, 2) - offset * offset > kCrowdSpread * kCrowdSpread;
  if (n >= kMinCrowd && is_spread &&
      offset > std::max(kMinCrowdOffset, std::sqrt(usual.batch_factor - 1))) {
    return Fault{Fault::kOffset, offset};
  }
  return {};
}

// A mean must be off both by more than any group's is, and by more than chance allows.
std::optional<Fault> Voucher::crowd_fault(Samples samples, const std::vector<Index>& rows) {
  if (!usual_->variation) return {};
  const Variation& usual = *usual_->variation;
  const std::vector<Index> some = evenly_spaced(rows, kMaxCrowd);
  const auto n = static_cast<double>(some.size());
  Mat centred = gather(samples, some);
  double log_ratio = 0, alignment = 0, share = 0;
  for (Index k = 0; k < centred.rows(); ++k) {
    double* x = centred.row(k).data();
    const double size = std::sqrt(dot(x, x, width()));
    log_ratio += std::log(size / usual_->length.median) / n;
    alignment += dot(x, usual_->mean.data(), width()) / (size * mean_length_) / n;
    centre_direction(usual_->mean, typical_length_, x);
    share += share_along(usual.axes, x) / n;
  }
  const double unrelated = static_cast<double>(usual.axes.rows()) / static_cast<double>(width());
  const bool is_rescaled = !ignores_scale_ && std::abs(log_ratio) > usual.length_shift;
  const bool is_turned = shares_a_mean(usual) && alignment < kKeptByAnyGroup * usual.alignment.mean;
  const bool is_off_axes = share < unrelated + kKeptByAnyGroup * (usual.share.mean - unrelated);
  if (!is_rescaled && !is_turned && !is_off_axes) return {};

  const double count = effective_count(centred);
  const double spread = (centred.rowwise() - centred.colwise().mean()).norm() / std::sqrt(n);
  if (count < kLeastCrowd && spread < kCrowdSpread * usual_->distance.median) return {};
  // Half of the training people gave the usual values.
  const double chance =
      kCrowdDeviationsOff * std::sqrt(1 / count + 2 / static_cast<double>(usual.n_people));
  if (is_rescaled && std::abs(log_ratio) > chance * usual.length_deviation) {
    return Fault{Fault::kLength, usual_->length.median * std::exp(log_ratio)};
  }
  if (is_turned && usual.alignment.mean - alignment > chance * usual.alignment.deviation) {
    return Fault{Fault::kAlignment, alignment};
  }
  // A sum of squares is skewed, and its cube root nearly normal (Wilson and Hilferty).
  const double shortfall = 3 * usual.share.mean * (1 - std::cbrt(share / usual.share.mean));
  if (is_off_axes && shortfall > chance * usual.share.deviation) return Fault{Fault::kAxes, share};
  return {};
}

std::string Voucher::describe(const Fault& fault, const std::string& where) const {
  constexpr char kRefused[] = ". Such vectors match nobody. ";
  constexpr char kOrCalibrate[] = ", or calibrate on samples of this kind";
  const auto misplaced = [&](const auto&... parts) {
    return worded("has vectors", where, parts..., kRefused,
                  "Check that the network, the centring and the order of the columns are those of "
                  "training",
                  kOrCalibrate);
  };
  switch (fault.kind) {
    case Fault::kZero:
      return worded("has a vector of all zeros", where,
                    ", as from an extractor that failed. Such a vector matches nobody");
    case Fault::kLength:
      return worded("has vectors of length ", fault.value, where,
                    ", but the model was trained on lengths near ", usual_->length.median, kRefused,
                    fault.is_normalised ? "They are normalised, and the training samples were not: "
                                          "give them as they came"
                    : is_unit(usual_->length.median)
                        ? "The training samples were normalised: do the same to these"
                        : "Scale and centre them as the training samples were",
                    kOrCalibrate);
    case Fault::kDistance:
      return misplaced(" that lie ", fault.value,
                       " times as far from the training mean as the training samples did");
    case Fault::kAlignment:
      return misplaced(" whose cosine with the training mean is ", fault.value,
                       ", where the training samples' was ", usual_->variation->alignment.mean);
    case Fault::kOffset:
      return misplaced(" with a common offset from the training mean, of ", fault.value,
                       " times the training samples' spread");
    case Fault::kAxes:
      break;
  }
  return misplaced(" that vary in other directions than the training samples: a share of ",
                   fault.value, " of their variance lies where those had ",
                   usual_->variation->share.mean);
}

}  // namespace pvcore
