// Groups unlabelled samples by person. docs/album.md shows the task.
#pragma once

#include "pvcore/input_checks.hpp"
#include "pvcore/model.hpp"

namespace pvcore {

/// What is known already of who is who. Each part may be empty.
struct KnownGroups {
  /// Each sample's number in an earlier result, or -1 for a new sample. An earlier group keeps its
  /// samples and its number, unless a pair below says otherwise.
  Span<const Index> groups = {};
  /// Pairs of rows that show one person. Their groups become one, under the lower number.
  Span<const IndexPair> same = {};
  /// Pairs of rows that show two people. A group that holds one is divided between them, and its
  /// largest part keeps the number.
  Span<const IndexPair> different = {};
};

/// Average linkage: joins the two groups with the highest mean score between them, until no two are
/// above the cut. Returns the group of each sample. New groups are numbered by first appearance,
/// from 0 or from after the earlier ones. Time grows with the new samples times all of them, and
/// memory in proportion to them. A sample that the model cannot vouch for joins nobody by its
/// score, and `problems` receives the cause. Throws if the pairs contradict each other.
///
/// Without `threshold`, at most 1% of a collection of strangers are joined. Where people recur,
/// wrong links may also number a fifth of the right ones. The cut follows from a calibration on
/// labelled people. Without one it is where the collection's groups stand out best, and if none
/// stand out, only copies are joined.
std::vector<Index> cluster(const Model& model, Samples samples, const KnownGroups& known,
                           std::optional<double> threshold = {}, const Execution& execution = {},
                           std::vector<InputProblem>* problems = nullptr);

/// The same where nothing is known.
inline std::vector<Index> cluster(const Model& model, Samples samples,
                                  std::optional<double> threshold = {},
                                  const Execution& execution = {},
                                  std::vector<InputProblem>* problems = nullptr) {
  return cluster(model, samples, KnownGroups{}, threshold, execution, problems);
}

}  // namespace pvcore
