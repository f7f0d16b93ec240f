#include "pairs/stand_in.hpp"

#include <numeric>

#include "base/checks.hpp"
#include "base/parallel.hpp"
#include "base/top_k.hpp"
#include "pairs/groups.hpp"
#include "pairs/pair_set.hpp"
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
  std::vector<Index> numbers(data.samples().rows());
  std::iota(numbers.begin(), numbers.end(), 0);
  const std::vector<double> places = sampling_order(data, numbers);
  std::vector<double> least = places;
  std::nth_element(least.begin(), least.begin() + kStandInSamples, least.end());
  std::vector<Index> items;
  for (Index i = 0; i < length(pairs.rows()); ++i) {
    if (places[pairs.rows()[i]] < least[kStandInSamples]) items.push_back(i);
  }

  // Rows and labels are put as they would be in a table of the sample alone.
  std::sort(items.begin(), items.end(),
            [&](Index a, Index b) { return pairs.rows()[a] < pairs.rows()[b]; });
  std::vector<Index> rows, identities, cameras;
  for (const Index i : items) {
    rows.push_back(pairs.rows()[i]);
    identities.push_back(pairs.identities()[i]);
    if (!pairs.cameras().empty()) cameras.push_back(pairs.cameras()[i]);
  }
  auto sample = all_pairs(rows, Groups::by(identities).of, Groups::by(cameras).of, {});
  if (sample->n_same() == 0 || sample->n_different() == 0) return data;
  return {data.samples(), std::move(sample)};
}

}  // namespace pvcore
