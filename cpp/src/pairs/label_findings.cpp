#include "pvcore/label_findings.hpp"

#include <cmath>

#include "base/checks.hpp"
#include "base/dispersion.hpp"
#include "base/lists.hpp"
#include "pairs/groups.hpp"
#include "pairs/pair_set.hpp"
#include "pairs/repeats.hpp"

namespace pvcore {
namespace {

constexpr Index kComparedRows = 200;  // Enough for a mean squared distance.
// The mean squared distance within a label, over that to other labels. It is near 1 for junk, and
// 0.3 to 0.5 for a person's face or voice embeddings.
constexpr double kOnePerson = 0.6;

bool is_one_person(Samples samples, const std::vector<Index>& own_rows,
                   const std::vector<Index>& other_rows) {
  const Mat own = gather(samples, evenly_spaced(own_rows, kComparedRows));
  const Dispersion within = dispersion_of(own);
  const Dispersion rest = dispersion_of(gather(samples, evenly_spaced(other_rows, kComparedRows)));
  const auto n = static_cast<double>(own.rows());
  const double variance = within.radius * within.radius * n / (n - 1);
  const double apart =
      variance + rest.radius * rest.radius + (view(within.mean) - view(rest.mean)).squaredNorm();
  return variance > 0 && 2 * variance < kOnePerson * apart;
}

// More than twice as many samples as the median person, and as two.
bool stands_out(Index size, std::vector<Index> sizes) {
  std::sort(sizes.begin(), sizes.end());
  return size > std::max<Index>(sizes[(sizes.size() - 1) / 2] + sizes[sizes.size() / 2], 4);
}

// A Dataset has left them out already, unless they are its only same pairs.
Index count_repeats(const Dataset& data) {
  const PairSet& pairs = data.pairs();
  const Index n = data.samples().rows();
  if (length(pairs.rows()) < n) return n - length(pairs.rows());
  std::vector<Index> identities(n);
  for (Index i = 0; i < n; ++i) identities[pairs.rows()[i]] = pairs.identities()[i];
  return n - length(rows_without_repeats(data.samples(), identities));
}

std::string repeating(Index count) {
  return std::to_string(count) + (count == 1 ? " sample repeats" : " samples repeat") +
         " another of their person exactly";
}

[[noreturn]] void refuse_only_repeats(Index count) {
  fail(repeating(count),
       ", so every same pair is one sample twice; people need two samples that differ");
}

}  // namespace

LabelFindings label_findings(const Dataset& data) {
  const PairSet& pairs = data.pairs();
  if (pairs.is_listed()) return {0, pairs.n_same()};
  LabelFindings found{count_repeats(data), pairs.n_same()};
  const Groups people = Groups::by(pairs.identities());
  const Groups views =
      pairs.cameras().empty() ? Groups() : people.split_by(Groups::by(pairs.cameras()));
  std::vector<Index> partners(people.count());  // Twice each person's same pairs.
  for (Index i = 0; i < length(people.of); ++i) {
    partners[people.of[i]] +=
        people.sizes[people.of[i]] - (views.of.empty() ? 1 : views.sizes[views.of[i]]);
  }
  const Index top = std::max_element(partners.begin(), partners.end()) - partners.begin();
  if (partners[top] <= found.n_same || !stands_out(people.sizes[top], people.sizes)) return found;

  std::vector<Index> own, others;
  for (Index i = 0; i < length(people.of); ++i) {
    (people.of[i] == top ? own : others).push_back(pairs.rows()[i]);
  }
  if (!is_one_person(data.samples(), own, others)) {
    found.n_junk_pairs = partners[top] / 2;
    found.junk_row = own[0];
  }
  return found;
}

std::vector<std::string> label_warnings(const LabelFindings& found, const std::string& junk_label) {
  std::vector<std::string> texts;
  if (2 * found.n_junk_pairs > found.n_same) {
    const double share =
        static_cast<double>(found.n_junk_pairs) / static_cast<double>(found.n_same);
    texts.push_back("The label " + junk_label + " supplies " +
                    std::to_string(std::lround(100 * share)) +
                    "% of the same pairs. If it marks junk or unknown people, drop those rows");
  }
  if (found.n_repeats) texts.push_back(repeating(found.n_repeats) + ", which counts as no match");
  return texts;
}

Dataset without_repeats(const Dataset& data) {
  const PairSet& pairs = data.pairs();
  if (!pairs.is_listed()) {
    const Index n_kept = length(pairs.rows()) < data.samples().rows() ? 0 : count_repeats(data);
    if (n_kept) refuse_only_repeats(n_kept);
    return data;
  }
  std::vector<IndexPair> index;
  std::vector<std::uint8_t> same;
  for (Index key = 0; key < pairs.size(); ++key) {
    if (pairs.label(key) > 0 && are_equal_rows(data.samples(), data.pair(key))) continue;
    index.push_back(data.pair(key));
    same.push_back(pairs.label(key) > 0);
  }
  if (length(index) == pairs.size()) return data;
  if (length(index) == pairs.n_different()) refuse_only_repeats(pairs.n_same());
  return {data.samples(), listed_pairs(index, same)};
}

}  // namespace pvcore
