#include "pvcore/audit.hpp"

#include <mutex>

#include "base/checks.hpp"
#include "evaluation/observed.hpp"
#include "metrics/tally.hpp"
#include "pairs/people.hpp"
#include "pvcore/decisions.hpp"

namespace pvcore {
namespace {

/// The samples that take part, in groups by a label. Without labels they are one group.
struct Division : Groups {
  std::vector<Index> names;

  Division(Span<const Index> labels, const char* kind, const Dataset& data) {
    require(labels.empty() || labels.size() == data.samples().rows(), "X has ",
            data.samples().rows(), " samples, but ", kind, " has ", labels.size(), " labels");
    std::vector<Index> own = at_places(labels, data.pairs().rows());
    own.resize(data.pairs().rows().size());
    Groups::operator=(Groups::by(own));
    names.resize(sizes.size());
    for (Index i = 0; i < length(own); ++i) names[of[i]] = own[i];
  }
};

/// One sample's pairs with the samples of one camera: [of its own group][same][wrong].
struct Partners {
  std::uint32_t counts[2][2][2] = {};

  void add_to(Tally& tally, bool own_group_only) const {
    for (int own_group = own_group_only; own_group < 2; ++own_group) {
      for (const int same : {0, 1}) {
        tally.pairs[same] += counts[own_group][same][0] + counts[own_group][same][1];
        tally.errors[same] += counts[own_group][same][1];
      }
    }
  }
};

/// Calls visit(i, j, same, accepted) for each pair, one at a time. i and j are places in rows().
template <class Visit>
void for_each_decision(const Model& model, const Dataset& data, double threshold,
                       const Execution& execution, const Visit& visit) {
  const PairSet& pairs = data.pairs();
  if (pairs.is_listed()) {
    const PairList list(pairs);
    const Verdicts verdicts =
        predict(model, {data.samples(), list.index}, {{}, threshold}, execution);
    for (Index key = 0; key < pairs.size(); ++key) {
      const auto [i, j] = pairs.pair(key);
      visit(i, j, pairs.label(key) > 0, verdicts.accepted[key]);
    }
    return;
  }
  const std::vector<Index>& rows = pairs.rows();
  const auto vouched =
      vouched_despite(input_problems(model, data.samples()), data.samples().rows());
  std::mutex mutex;
  for_each_run(model, data.samples(), pairs, execution, [&](const Run& run) {
    const std::lock_guard lock(mutex);
    const auto [i, first] = pairs.pair(run.first_key);  // A run is part of one sample's row.
    for (Index k = 0, j = first; k < run.size; ++k, ++j) {
      const bool accepted = run.values[k] > threshold && vouched[rows[i]] && vouched[rows[j]];
      visit(i, j, run.labels[k] > 0, accepted);
    }
    return 0.0;
  });
}

}  // namespace

Audit audit(const Model& model, const Dataset& data, double threshold, Span<const Index> groups,
            Span<const Index> cameras, const Execution& execution) {
  require(std::isfinite(threshold),
          "There is no threshold to audit: calibrate the model, or give a finite one");
  const Division group(groups, "groups", data), camera(cameras, "cameras", data);
  require(camera.count() <= kMaxAuditedCameras, "an audit tells at most ", kMaxAuditedCameras,
          " cameras apart, not ", camera.count());
  const Groups people = people_in(data);
  const Index n = length(people.of);
  std::vector<Partners> partners(camera.count() * n);
  for_each_decision(model, data, threshold, execution, [&](Index i, Index j, bool same, bool yes) {
    const bool own_group = group.of[i] == group.of[j];
    ++partners[camera.of[j] * n + i].counts[own_group][same][yes != same];
    ++partners[camera.of[i] * n + j].counts[own_group][same][yes != same];
  });

  Audit found;
  Tallies overall;
  const Members in_group(group), in_camera(camera);
  for (Index k = 0; k < length(partners); ++k) partners[k].add_to(overall[people.of[k % n]], false);
  found.overall = rates_among(overall);
  for (Index g = 0; g < group.count() && !groups.empty(); ++g) {
    Tallies tallies;
    for (const Index i : in_group[g]) {
      Tally& own = tallies[people.of[i]];
      for (Index c = 0; c < camera.count(); ++c) partners[c * n + i].add_to(own, true);
    }
    found.groups[group.names[g]] = rates_among(tallies);
  }
  for (Index a = 0; a < camera.count() && !cameras.empty(); ++a) {
    for (Index b = 0; b <= a; ++b) {
      Tallies tallies;
      for (const Index i : in_camera[a]) partners[b * n + i].add_to(tallies[people.of[i]], false);
      for (const Index i : a == b ? Span<const Index>() : in_camera[b]) {
        partners[a * n + i].add_to(tallies[people.of[i]], false);
      }
      const ErrorRates rates = rates_among(tallies);
      if (rates.n_people) found.cameras[std::minmax(camera.names[a], camera.names[b])] = rates;
    }
  }
  return found;
}

}  // namespace pvcore
