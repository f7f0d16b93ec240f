// Earlier groups are restored, a cut is chosen, and the rest is linked.
#include "pvcore/cluster.hpp"

#include <cmath>
#include <map>

#include "base/checks.hpp"
#include "grouping/calibrated_cuts.hpp"
#include "grouping/linkage.hpp"
#include "grouping/own_cut.hpp"
#include "linalg/dense.hpp"

namespace pvcore {
namespace {

constexpr Index kMostGroupNumber = Index{1} << 62;  // New groups are numbered on from the highest.

/// Joins each earlier group, or as much of it as the different pairs allow, and numbers it.
/// Returns the first number that is free.
Index restore_groups(const Model& model, Samples samples, Span<const Index> earlier,
                     Partition& partition, const Execution& execution) {
  std::map<Index, std::vector<Index>> groups;
  for (Index row = 0; row < earlier.size(); ++row) {
    require(earlier[row] >= -1 && earlier[row] <= kMostGroupNumber, "groups has ", earlier[row],
            " in row ", row, ": give a group's number, from 0 to 2^62, or -1 for a new sample");
    if (earlier[row] >= 0) groups[earlier[row]].push_back(row);
  }
  for (const auto& [number, rows] : groups) {
    if (partition.may_join_all(rows)) {
      for (const Index row : rows) partition.join(rows[0], row);
    } else {
      link_groups(model, samples, rows, {}, {-kInfinity}, partition, execution);
    }
  }
  for (const auto& [number, rows] : groups) {
    std::map<Index, Index> sizes;
    Index largest = partition.root(rows[0]);
    for (const Index row : rows) {
      const Index part = partition.root(row), size = ++sizes[part];
      if (size > sizes[largest]) largest = part;
    }
    if (!partition.has_number(largest)) partition.set_number(largest, number);
  }
  return groups.empty() ? 0 : groups.rbegin()->first + 1;
}

/// Otherwise it holds rates at most, as after a fit without labels.
bool knows_same_pairs(const Calibration& calibration) {
  const std::optional<RateCurve>& curve = calibration.curve;
  return !curve || curve->upper_quartile || curve->n_people == 0;
}

std::vector<double> default_cuts(const Model& model, Samples samples,
                                 const std::vector<std::uint8_t>& may_join, Span<const Index> rows,
                                 Span<const Index> earlier, const Execution& execution) {
  if (model.calibration && knows_same_pairs(*model.calibration)) {
    return calibrated_cuts(model, samples, may_join, execution);
  }
  const double cut = own_cut(model, samples, rows, earlier, execution);
  if (!model.calibration) return {cut};
  // What no stranger reaches is joined too, so a collection of one person is one group.
  const double rate = kJoinedStrangers / static_cast<double>(rows.size());
  return {std::min(cut, model.calibration->threshold_for(rate))};
}

}  // namespace

std::vector<Index> cluster(const Model& model, Samples samples, const KnownGroups& known,
                           std::optional<double> threshold, const Execution& execution,
                           std::vector<InputProblem>* problems) {
  check_samples(samples, model.n_features(), "X");
  require(!threshold || !std::isnan(*threshold), "the threshold is NaN");
  const Index n = samples.rows();
  const Span<const Index> earlier = known.groups;
  require(earlier.empty() || earlier.size() == n, "groups has ", earlier.size(),
          " numbers, but X has ", n, " rows: give -1 for each new sample");
  Partition partition(n, known.same, known.different);
  if (n == 0) return {};
  const Index first_free = restore_groups(model, samples, earlier, partition, execution);

  std::vector<InputProblem> found = input_problems(model, samples);
  const std::vector<std::uint8_t> may_join = vouched_despite(found, n);
  // A new sample starts alone, even in a same pair: it has yet to find those that go with it.
  // Earlier groups that a same pair joins keep a mean each, by which new samples can find them.
  std::map<std::pair<Index, Index>, Index> first_rows;
  std::vector<Index> rows, starts;
  for (Index row = 0; row < n; ++row) {
    if (!may_join[row]) continue;
    rows.push_back(row);
    const bool is_new = earlier.empty() || earlier[row] < 0;
    starts.push_back(
        is_new ? row
               : first_rows.try_emplace({earlier[row], partition.root(row)}, row).first->second);
  }
  if (!rows.empty()) {
    const std::vector<double> cuts =
        threshold ? std::vector<double>{*threshold}
                  : default_cuts(model, samples, may_join, rows, earlier, execution);
    link_groups(model, samples, rows, starts, cuts, partition, execution);
  }
  if (problems) *problems = std::move(found);
  return partition.numbers(first_free);
}

}  // namespace pvcore
