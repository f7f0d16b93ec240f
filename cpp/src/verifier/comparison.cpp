#include "verifier/comparison.hpp"

#include "base/checks.hpp"
#include "base/parallel.hpp"
#include "base/top_k.hpp"
#include "choice/validation.hpp"

namespace pvcore {
namespace {

constexpr double kReportedFar = 0.01;  // Of the TAR, if the caller gave no rate.
constexpr Index kResamples = 200;
constexpr Index kResamplesPerTail = 40;  // For 95% intervals.

// The figures of one sum, for any weighting of the people.
class Figures {
 public:
  Figures(const HeldOut& pairs, const Sum& factors, const ScoresByCandidate& scores,
          const Crowd& crowd, double far)
      : pairs_(pairs),
        ranking_(pairs.ranking(factors)),
        far_(far),
        n_queries_(Vec::Zero(crowd.people.count())),
        n_hits_(n_queries_) {
    if (crowd.pairs().is_listed()) return;
    for (Index f = 0; f < pairs.folds.size(); ++f) {
      const Index n = length(pairs.folds[f].held_out.index);
      Eigen::VectorXf sum = Eigen::VectorXf::Zero(n);
      for (const auto& [c, factor] : factors) {
        sum += static_cast<float>(factor) *
               Eigen::Map<const Eigen::VectorXf>(scores.at(c).folds[f].data(), n);
      }
      count_first_ranks(pairs.folds[f].held_out, sum, crowd);
    }
  }

  HeldOutFigures estimates() const { return *weighted(Vec::Ones(n_queries_.size())); }

  // From drawing the held-out people with replacement.
  HeldOutFigures with_intervals(std::uint32_t seed) const {
    Vec counts = Vec::Zero(n_queries_.size());
    for (const auto [a, b] : pairs_.people) counts[a] = counts[b] = 1;
    std::vector<Index> present;
    for (Index person = 0; person < counts.size(); ++person) {
      if (counts[person] > 0) present.push_back(person);
    }
    std::vector<HeldOutFigures> draws;
    for (Index draw = 0, n = length(present); draw < kResamples; ++draw) {
      counts.setZero();
      for (Index k = draw * n; k < (draw + 1) * n; ++k) {
        ++counts[present[static_cast<Index>(uniform_hash(k, seed) * static_cast<double>(n))]];
      }
      if (const auto figures = weighted(counts)) draws.push_back(*figures);
    }
    HeldOutFigures result = estimates();
    const auto bound = [&](const auto& figure) {
      std::vector<double> values;
      for (HeldOutFigures& draw : draws) values.push_back(figure(draw).value);
      std::sort(values.begin(), values.end());
      const Index tail = length(values) / kResamplesPerTail;
      if (!values.empty()) figure(result).interval = {values[tail], values.end()[-1 - tail]};
    };
    for (const auto field :
         {&HeldOutFigures::quality, &HeldOutFigures::eer, &HeldOutFigures::tar}) {
      bound([&](HeldOutFigures& figures) -> Estimate& { return figures.*field; });
    }
    if (result.rank1) bound([](HeldOutFigures& figures) -> Estimate& { return *figures.rank1; });
    return result;
  }

 private:
  // For each sample with a match, whether its best partner is one.
  void count_first_ranks(const PairSample& sample, const Eigen::VectorXf& scores,
                         const Crowd& crowd) {
    constexpr float kNone = -std::numeric_limits<float>::infinity();
    std::vector<float> match(sample.positions.size(), kNone), rival = match;
    for (Index k = 0; k < scores.size(); ++k) {
      std::vector<float>& best = k < sample.n_same ? match : rival;
      for (const Index end : {sample.index[k].first, sample.index[k].second}) {
        if (scores[k] > best[end]) best[end] = scores[k];
      }
    }
    for (Index i = 0; i < length(match); ++i) {
      const Index person = crowd.people.of[sample.positions[i]];
      n_queries_[person] += match[i] > kNone, n_hits_[person] += match[i] > rival[i];
    }
  }

  // None if these people lack a class of pairs.
  std::optional<HeldOutFigures> weighted(const Vec& counts) const {
    const Index n_same = length(ranking_.same);
    Vec weights = pairs_.weights, of_owners(pairs_.owners.count());
    for (Index k = 0; k < weights.size(); ++k) {
      const auto [a, b] = pairs_.people[k];
      weights[k] *= k < n_same ? of_owners[pairs_.owners.of[k]] = counts[a] : counts[a] * counts[b];
    }
    const double total = weights.head(n_same).sum();
    if (total == 0 || weights.tail(weights.size() - n_same).sum() == 0) return {};
    const Vec far = ranking_.far(weights);
    HeldOutFigures figures{
        {pairs_.qualities_at(far).dot(of_owners) / of_owners.sum()}, {0.5}, {}, {}};
    double rejected = 0;
    for (const Index k : ranking_.same) {
      figures.eer.value = std::min(figures.eer.value, std::max(far[k], rejected / total));
      rejected += weights[k];
      if (far[k] <= far_) figures.tar.value += weights[k];
    }
    figures.tar.value /= rejected;
    if (const double n = n_queries_.dot(counts); n > 0) figures.rank1 = {n_hits_.dot(counts) / n};
    return figures;
  }

  const HeldOut& pairs_;
  HeldOut::Ranking ranking_;
  double far_;
  Vec n_queries_, n_hits_;  // of each person
};

}  // namespace

Comparison compare(const Race& race, const Selection& selection, const Rules& rules,
                   const Fitter& fitter) {
  const HeldOut &finished = *race.finished, &leading = *race.leading;
  Comparison result;
  result.n_folds = finished.folds.size(), result.n_folds_tried = leading.folds.size();
  result.n_people = finished.owners.count();
  result.n_same = finished.n_same, result.n_different = finished.n_different;
  result.tar_far = rules.far.value_or(kReportedFar);
  result.far_range = finished.far_range;
  const auto figures = [&](const HeldOut& pairs, const Sum& weights) {
    return Figures(pairs, pairs.factors(weights), race.scores, fitter.crowd, result.tar_far);
  };

  std::vector<Sum> sums{selection.weights, {{rules.baseline, 1}}};
  for (const Index c : leading.entrants) {
    result.tried.push_back({fitter.candidates[c].name(), {}}), sums.push_back({{c, 1}});
  }
  if (length(selection.weights) > 1) {
    result.tried.push_back({"the chosen sum", {}}), sums.push_back(selection.weights);
  }
  parallel_for(length(sums), fitter.settings.execution, [&](Index k, int) {
    if (k >= 2) return void(result.tried[k - 2].second = figures(leading, sums[k]).estimates());
    (k ? result.cosine : result.chosen) =
        figures(finished, sums[k]).with_intervals(fitter.settings.seed);
  });
  for (const auto& [c, scores] : race.scores) {
    if (scores.refusal.empty()) continue;
    result.refused.push_back({fitter.candidates[c].name(), scores.refusal});
  }
  if (const auto& gain = selection.privileged) {
    const auto informed =
        those_with(Action::kInformed, true, members_of(selection.weights), fitter.candidates);
    result.privileged = {gain->gains.mean(), standard_error(gain->gains), !informed.empty(),
                         figures(finished, gain->informed).estimates(),
                         figures(finished, gain->uninformed).estimates()};
  }
  return result;
}

}  // namespace pvcore
