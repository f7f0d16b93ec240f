// Whether samples are fit to train on, and whether those served resemble the training samples.
// A threshold holds only for samples like those that it was set on.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "pvcore/dataset.hpp"
#include "pvcore/model.hpp"

namespace pvcore {

/// What every learner puts in Model::training. Wild and zero rows are left out of it. There is
/// none for fewer than 8 samples, whose mean would say too much about each.
std::optional<TrainingStatistics> training_statistics(const Dataset& data);

/// An extractor that fails often writes a row of zeros. With fewer than 4 features, zero is taken
/// for a value like any other.
bool is_zero_row(Samples samples, Index row);

/// Samples that are all zeros, or of another length or position than the training samples.
struct InputProblem {
  enum class Kind { kZero, kLength, kPosition };
  Kind kind;
  /// The samples or pairs at fault, ascending; empty if it is the batch as a whole.
  std::vector<Index> rows;
  /// What is wrong and its likely cause, for the user. It follows a name for the input.
  std::string message;
};

/// Empty for ordinary input. Every row is checked for zeros. Length and position are judged on
/// evenly spaced rows, up to about 65,000 values, and only if the model has training statistics.
std::vector<InputProblem> input_problems(const Model& model, Samples samples);
/// The same for the samples of listed pairs.
std::vector<InputProblem> input_problems(const Model& model, const Pairs& pairs);

/// What would mislead a fit.
struct TrainingProblems {
  std::vector<Index> zero_rows;
  /// So far from the others that they would steer a covariance.
  std::vector<Index> wild_rows;
  /// A few columns on a far larger scale, which hold nearly all the variance.
  std::vector<Index> dominant_columns;
  /// The root mean square distance of the ordinary rows from their mean; 0 if they are all equal.
  double spread = 0;
};
/// Looks for rows and columns to drop before a fit.
TrainingProblems training_problems(Samples samples);

}  // namespace pvcore
