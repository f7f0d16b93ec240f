#include "verifier/screening.hpp"

#include "base/checks.hpp"
#include "pvcore/input_checks.hpp"
#include "pvcore/label_findings.hpp"
#include "pvcore/verifier.hpp"

namespace pvcore {
namespace {

// The choice is made on at most this many samples, and on as many pairs as five folds can hold out.
// That is thirty samples for each of 512 features, beyond which candidates keep their order.
constexpr Index kChoiceSamples = 16'000, kChoicePairs = 2'500'000;
// A refit holds the samples as floats in up to eight spaces, and two copies.
constexpr double kBytesPerValue = 40;

}  // namespace

DatasetLabels::DatasetLabels(const Dataset& data) {
  const PairSet& pairs = data.pairs();
  if (pairs.is_listed()) {
    PairList list(pairs);
    index = std::move(list.index), same = std::move(list.same);
    return;
  }
  std::vector<Index> order = first_numbers(length(pairs.rows()));
  sort_by(order, pairs.rows());
  identities = at_places(pairs.identities(), order);
  cameras = at_places(pairs.cameras(), order);
}

Crowd crowd_of(const Dataset& data) {
  const PairSet& pairs = data.pairs();
  pairs.require_same();
  pairs.require_different();
  const Dataset distinct = without_repeats(data);
  if (pairs.is_listed()) return Crowd(distinct);
  const DatasetLabels labels(data);
  return Crowd({data.samples(), all_pairs(data.rows(), Groups::by(labels.identities).of,
                                          Groups::by(labels.cameras).of, {})});
}

std::vector<bool> wild_or_zero(Samples samples) {
  const TrainingProblems problems = training_problems(samples);
  std::vector<bool> is_wild(samples.rows());
  for (const auto* rows : {&problems.zero_rows, &problems.wild_rows}) {
    for (const Index row : *rows) is_wild[row] = true;
  }
  return is_wild;
}

Crowd for_the_refit(const Dataset& data, std::uint32_t seed, const Execution& execution) {
  const Crowd crowd = crowd_of(data);
  const std::vector<bool> is_wild = wild_or_zero(data.samples());
  const PairSet& pairs = crowd.pairs();
  const std::vector<Index> items = numbers_where(crowd.n_items(), [&](Index item) {
    if (!pairs.is_listed()) return !is_wild[pairs.rows()[item]];
    const IndexPair rows = pairs.rows_of(item);
    return !is_wild[rows.first] && !is_wild[rows.second];
  });
  if (length(items) < crowd.n_items() && !has_both_classes(pairs, items)) return crowd;
  if (pairs.is_listed()) return crowd.part(items);
  const double room =
      budget_bytes(execution) / (kBytesPerValue * static_cast<double>(data.samples().cols()));
  const auto most = static_cast<Index>(std::min(room, static_cast<double>(items.size())));
  return crowd.part(crowd.some_of(items, std::max(most, kChoiceSamples), seed));
}

Crowd for_the_choice(const Crowd& everybody, std::uint32_t seed) {
  const Index most = !everybody.pairs().is_listed()           ? kChoiceSamples
                     : everybody.n_samples() > kChoiceSamples ? kChoiceSamples / 2
                                                              : kChoicePairs;
  return everybody.part(everybody.some_of(everybody.items(), most, seed));
}

void check_privileged(Samples privileged, const Dataset& data) {
  require(privileged.rows() == data.samples().rows() && privileged.cols() > 0, "privileged has ",
          privileged.rows(), " rows of ", privileged.cols(), " features, but X has ",
          data.samples().rows(), " rows");
  check_values(privileged, "privileged");
}

}  // namespace pvcore
