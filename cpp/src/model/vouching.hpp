// Whether a model can vouch for a sample: a threshold holds only for samples like those that it
// was set on.
#pragma once

#include <iomanip>

#include "base/checks.hpp"
#include "pvcore/input_checks.hpp"

namespace pvcore {

/// With fewer features, a vector of zeros or a repeated one comes about by chance.
constexpr Index kMinWidth = 4;
constexpr double kUnitTolerance = 1e-3;  ///< Of a length of 1, after rounding to half precision.
/// The tolerance for lengths, if those of the training samples were all the same.
constexpr double kFixedLengthFactor = 1.02;

/// What is wrong with a sample or a batch, and the measure that shows it.
struct Fault {
  enum Kind { kZero, kLength, kDistance, kAlignment, kOffset, kAxes };
  Kind kind;
  double value = 0;
  bool is_normalised = false;  ///< For kLength: whether that length is exactly 1.
};

/// It has scratch memory, so each thread needs its own. What it is made from must outlive it.
class Voucher {
 public:
  /// By the model's own statistics, or by `usual` in their place.
  explicit Voucher(const Model& model, const std::optional<TrainingStatistics>& usual = {});

  Index width() const { return static_cast<Index>(x_.size()); }
  /// Otherwise it finds only zeros.
  bool has_statistics() const { return usual_ != nullptr; }

  /// It does not allocate.
  std::optional<Fault> fault_of(Samples samples, Index row);
  /// Of rows that have no fault alone.
  std::optional<Fault> fault_of_batch(Samples samples, const std::vector<Index>& rows);
  /// For InputProblem::message. `where` names the rows, or is empty.
  std::string describe(const Fault& fault, const std::string& where) const;

 private:
  struct Measures {
    double length, distance, alignment;
  };
  /// Leaves the sample in x_, at the usual length if the score ignores its own.
  Measures measure(Samples samples, Index row);
  std::optional<Fault> size_fault(const Measures& measures, double UsualSize::* factor) const;
  std::optional<Fault> crowd_fault(Samples samples, const std::vector<Index>& rows);

  const TrainingStatistics* usual_ = nullptr;
  bool ignores_scale_;
  double mean_length_ = 0, typical_length_ = 0;
  std::vector<double> x_;
};

/// training_statistics, where it is known whether the labels stand for people.
std::optional<TrainingStatistics> training_statistics(const Dataset& data, bool knows_people);

/// input_problems, by that voucher.
std::vector<InputProblem> input_problems(Voucher voucher, Samples samples);

/// Whether most of the samples are unlike the usual ones, and so of a new kind.
bool are_of_a_new_kind(const std::vector<InputProblem>& problems, Index count);

/// The parts in a row, with numbers to three digits.
template <class... Parts>
std::string worded(const Parts&... parts) {
  return text_of(std::setprecision(3), parts...);
}

/// "row 3", or "pairs 1, 2, 4, 8, 9 and 2 more". With `names`, a place goes by its name.
std::string named(const char* noun, const std::vector<Index>& places,
                  const std::vector<std::string>& names = {});

}  // namespace pvcore
