#include "pvcore/findings.hpp"

#include <cmath>

#include "model/vouching.hpp"
#include "pvcore/error_rates.hpp"

namespace pvcore {
namespace {

constexpr double kSmallSpread = 0.1;  // Unit-length embeddings spread by 0.4 or more.
constexpr double kNegligibleC = 1e-3;

std::string places_of(const std::vector<Index>& rows, Span<const IndexPair> listed) {
  if (listed.empty()) return named("row", rows);
  const auto has = [&](Index row) { return std::binary_search(rows.begin(), rows.end(), row); };
  std::vector<Index> pairs;
  for (Index k = 0; k < listed.size(); ++k) {
    if (has(listed[k].first) || has(listed[k].second)) pairs.push_back(k);
  }
  return named("pair", pairs);
}

}  // namespace

std::vector<std::string> training_warnings(const TrainingProblems& problems,
                                           Span<const IndexPair> listed,
                                           const std::vector<std::string>& columns) {
  if (problems.spread == 0) {
    return {"Every column of X is constant, so nobody can be told apart. Check the extractor"};
  }
  std::vector<std::string> found;
  if (!problems.zero_rows.empty()) {
    found.push_back("X has a vector of all zeros in " + places_of(problems.zero_rows, listed) +
                    ", as from an extractor that failed. Drop it");
  }
  if (!problems.wild_rows.empty()) {
    found.push_back("X has a vector far from all the others in " +
                    places_of(problems.wild_rows, listed) +
                    ", which can dominate a fit. Look for a wrong scale or a code for missing "
                    "values, or drop it");
  }
  if (!problems.dominant_columns.empty()) {
    found.push_back("X has nearly all its variance in " +
                    named("column", problems.dominant_columns, columns) +
                    ", which drowns the other features. Drop what is no feature, or bring the "
                    "columns to one scale, as Whitener(ridge=0) does");
  }
  return found;
}

// A quadratic form of features on a scale s is regularised as if C were C s^4.
std::vector<std::string> scale_warnings(const Model& model, double C) {
  const double spread = model.training ? model.training->distance.median : 0;
  if (spread == 0 || spread >= kSmallSpread || C * std::pow(spread, 4) >= kNegligibleC) return {};
  return {worded("The features are on a scale of ", spread, ", where C=", C,
                 " is too weak to learn from them. Put a Whitener before the learner, or scale "
                 "them to unit length")};
}

std::vector<std::string> rate_warnings(const Calibration& calibration, double far) {
  const auto& curve = calibration.curve;
  const std::optional<double> confidence = curve ? curve->confidence : std::nullopt;
  const Index n_pairs = curve ? curve->n_pairs_of_people : calibration.n_impostors;
  const double needed = far > 0 ? pairs_of_people_needed(far, confidence) * (1 - 1e-12) : 0;
  if (static_cast<double>(n_pairs) >= needed) return {};
  const auto whole = [](double count) { return std::llround(std::min(std::ceil(count), 1e18)); };
  return {worded("A FAR of ", far, confidence ? worded(" at a confidence of ", *confidence) : "",
                 " needs at least ", whole(needed),
                 " negative (impostor) pairs of people, which takes ",
                 whole(0.5 + std::sqrt(0.25 + 2 * needed)), " people, but there are ", n_pairs,
                 " such pairs. From too few people the threshold is strict, so more would let more "
                 "of the right people in")};
}

}  // namespace pvcore
