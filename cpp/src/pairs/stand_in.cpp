// A sample of whole people that does not depend on how the data are divided into parts.

#include "base/checks.hpp"
#include "base/parallel.hpp"
#include "base/top_k.hpp"
#include "pairs/blocks.hpp"
#include "pairs/groups.hpp"
#include "pvcore/sufficient_statistics.hpp"

namespace pvcore {
namespace {

// Most people then stay whole, so that the sample's same pairs are those of the data.
constexpr Index kRunLength = 32;

}  // namespace

std::vector<double> sampling_order(const Dataset& part, Span<const Index> row_numbers) {
  const PairSet& pairs = part.pairs();
  require(!pairs.is_listed(), "a part must have identities, not listed pairs");
  require(row_numbers.size() == part.samples().rows(), "the part has ", part.samples().rows(),
          " samples, but ", row_numbers.size(), " row numbers");
  const auto number = [&](Index i) { return row_numbers[pairs.rows()[i]]; };
  const Span<const Index> cameras = pairs.cameras();
  const Groups people = Groups::by(pairs.identities());
  const Members members(people);
  std::vector<double> places(row_numbers.size(), kInfinity);  // a repeat takes no part
  for (Index person = 0; person < people.count(); ++person) {
    const Span<const Index> own = members[person];
    // A person is known by their first row, so the spelling of labels changes nothing.
    Index first = number(own[0]);
    bool has_same_pair = false;
    for (const Index i : own) {
      first = std::min(first, number(i));
      has_same_pair |= cameras.empty() ? i != own[0] : cameras[i] != cameras[own[0]];
    }
    const auto n_runs = static_cast<double>(ceil_div(own.size(), kRunLength));
    for (const Index i : own) {
      const auto run = static_cast<Index>(uniform_hash(number(i), 0) * n_runs);
      const auto round = static_cast<double>(has_same_pair ? run : run + 1);
      places[pairs.rows()[i]] = round + uniform_hash(first, run + 1);
    }
  }
  return places;
}

Dataset stand_in(const Dataset& data) {
  const PairSet& pairs = data.pairs();
  if (length(pairs.rows()) <= kStandInSamples || pairs.is_listed() || !pairs.groups().empty()) {
    return data;
  }
  const std::vector<double> places = sampling_order(data, first_numbers(data.samples().rows()));
  std::vector<double> least = places;
  std::nth_element(least.begin(), least.begin() + kStandInSamples, least.end());
  std::vector<Index> items = numbers_where(length(pairs.rows()), [&](Index i) {
    return places[pairs.rows()[i]] < least[kStandInSamples];
  });

  // Rows and labels are put as they would be in a table of the sample alone.
  sort_by(items, pairs.rows());
  const auto numbered = [&](Span<const Index> labels) {
    return Groups::by(at_places(labels, items)).of;
  };
  auto sample = all_pairs(at_places(pairs.rows(), items), numbered(pairs.identities()),
                          numbered(pairs.cameras()), {});
  if (sample->n_same() == 0 || sample->n_different() == 0) return data;
  return {data.samples(), std::move(sample)};
}

}  // namespace pvcore
