#include "choice/held_out.hpp"

#include "base/checks.hpp"
#include "base/parallel.hpp"

namespace pvcore {
namespace {

// About this many of each candidate's highest different pairs are kept, and as many stand in for
// the rest. Every FAR is then exact, or rests on at least a hundred sampled pairs.
constexpr Index kKeptPairs = 16'000;
// Of one person's same pairs. Their own quality is then known better than people differ.
constexpr Index kKeptPerOwner = 64;
// Quality reaches down to the FAR that this many different pairs show, within these bounds.
constexpr double kPairsAtLowestFar = 50, kLowestFar[] = {1e-5, 1e-3};
// Given a FAR, quality spans this factor to either side of it.
constexpr double kAim = 10;

std::array<double, 2> range_of_fars(Index n_different, std::optional<double> far) {
  double lowest = std::clamp(kPairsAtLowestFar / static_cast<double>(n_different), kLowestFar[0],
                             kLowestFar[1]);
  // A handful of pairs show no rate below half of one, however well a same pair scores.
  lowest = std::max(lowest, 0.5 / static_cast<double>(n_different));
  if (!far) return {lowest, 1};
  lowest = std::min(std::max(*far / kAim, lowest), 1 / (kAim * kAim));
  return {lowest, lowest * kAim * kAim};
}

// How many of the ascending `values` are at most `bound`, without a branch to mispredict.
Index count_up_to(const std::vector<float>& values, float bound) {
  const float* first = values.data();
  for (std::size_t size = values.size(); size > 1; size -= size / 2) {
    first += (first[size / 2 - 1] <= bound) * (size / 2);
  }
  return first - values.data() + (*first <= bound);
}

}  // namespace

HeldOut::HeldOut(const Crowd& crowd, Span<const Fold> own_folds, const ScoresByCandidate& scores,
                 std::vector<Index> own_entrants, std::optional<double> far)
    : folds(own_folds), entrants(std::move(own_entrants)) {
  const auto people_at = [&](Index f, Index k) {
    const PairSample& sample = folds[f].held_out;
    return IndexPair{crowd.people.of[sample.positions[sample.index[k].first]],
                     crowd.people.of[sample.positions[sample.index[k].second]]};
  };
  std::vector<Index> n_owned(crowd.people.count()), n_seen = n_owned;
  std::vector<std::vector<std::uint8_t>> is_high;
  for (Index f = 0; f < folds.size(); ++f) {
    const PairSample& sample = folds[f].held_out;
    n_same += sample.n_same, n_different += length(sample.index) - sample.n_same;
    for (Index k = 0; k < sample.n_same; ++k) ++n_owned[people_at(f, k).first];
    is_high.emplace_back(sample.index.size());
  }
  far_range = range_of_fars(n_different, far);

  const Index stride = (1 + n_different / kKeptPairs) | 1;  // Odd, or it could skip a whole camera.
  std::map<Index, double> means;
  for (const Index c : entrants) {
    const auto& own = scores.at(c).folds;
    std::vector<double> sample;
    for (Index f = 0; f < folds.size(); ++f) {
      for (Index k = folds[f].held_out.n_same; k < length(own[f]); k += stride) {
        sample.push_back(own[f][k]);
      }
    }
    means[c] = view(sample).mean();
    const double deviation = std::sqrt((view(sample).array() - means[c]).square().mean());
    deviations_[c] = deviation > 0 ? deviation : 1;
    const auto cut = sample.end() - 1 - (length(sample) - 1) / stride;
    std::nth_element(sample.begin(), cut, sample.end());
    for (Index f = 0; f < folds.size(); ++f) {
      std::transform(own[f].begin(), own[f].end(), is_high[f].begin(), is_high[f].begin(),
                     [bar = static_cast<float>(*cut)](float score, std::uint8_t high) {
                       return static_cast<std::uint8_t>(high | (score > bar));
                     });
    }
  }

  std::vector<IndexPair> kept, sampled;  // a fold, and a place in it
  std::vector<Index> persons;
  for (Index f = 0; f < folds.size(); ++f) {
    for (Index k = 0; k < folds[f].held_out.n_same; ++k) {
      const Index person = people_at(f, k).first;
      if (n_seen[person]++ % ceil_div(n_owned[person], kKeptPerOwner)) continue;
      if (n_seen[person] == 1) fold_of_owner.push_back(f);
      kept.push_back({f, k}), persons.push_back(person);
    }
  }
  owners = Groups::by(persons);
  for (Index f = 0; f < folds.size(); ++f) {
    const Index first = folds[f].held_out.n_same;
    for (Index k = first; k < length(is_high[f]); ++k) {
      if (is_high[f][k]) kept.push_back({f, k});
    }
    for (Index k = first; k < length(is_high[f]); k += stride) {
      if (!is_high[f][k]) sampled.push_back({f, k});
    }
  }
  const Index n_rest = n_different + length(persons) - length(kept);
  kept.insert(kept.end(), sampled.begin(), sampled.end());
  weights.setOnes(length(kept));
  weights.tail(length(sampled)) *=
      static_cast<double>(n_rest) / static_cast<double>(std::max<Index>(length(sampled), 1));
  for (Index k = 0; k < length(persons); ++k) {
    weights[k] =
        static_cast<double>(n_owned[persons[k]]) / static_cast<double>(owners.sizes[owners.of[k]]);
  }
  for (const auto [f, k] : kept) people.push_back(people_at(f, k));
  for (const Index c : entrants) {
    const auto& own = scores.at(c).folds;
    float* out = (values_[c] = Eigen::VectorXf(kept.size())).data();
    for (const auto [f, k] : kept) *out++ = static_cast<float>(own[f][k] - means[c]);
  }
}

HeldOut::Ranking HeldOut::ranking(const Sum& sum) const {
  Eigen::VectorXf scores = Eigen::VectorXf::Zero(weights.size());
  for (const auto& [c, factor] : sum) scores += static_cast<float>(factor) * values_.at(c);
  Ranking result{first_numbers(length(owners.of)), {}};
  std::stable_sort(result.same.begin(), result.same.end(),
                   [&](Index a, Index b) { return scores[a] < scores[b]; });
  std::vector<float> rising;
  for (const Index k : result.same) rising.push_back(scores[k]);
  result.reach.resize(scores.size() - length(rising));
  for (Index k = 0; k < length(result.reach); ++k) {
    result.reach[k] = count_up_to(rising, scores[length(rising) + k]);
  }
  return result;
}

Vec HeldOut::Ranking::far(const Vec& pair_weights) const {
  const Index n = length(same);
  Vec reaching = Vec::Zero(n + 1), rates(n);
  for (Index k = 0; k < length(reach); ++k) reaching[reach[k]] += pair_weights[n + k];
  double accepted = 0;
  for (Index rank = n - 1; rank >= 0; --rank) rates[same[rank]] = accepted += reaching[rank + 1];
  return rates / (accepted + reaching[0]);
}

// A same pair is accepted on the part of the axis above its own FAR.
Vec HeldOut::qualities_at(const Vec& far) const {
  const auto [low, high] = far_range;
  const Vec shares = (high / far.array().max(low).min(high)).log() / std::log(high / low);
  Vec result = Vec::Zero(owners.count());
  for (Index k = 0; k < far.size(); ++k) {
    result[owners.of[k]] += shares[k] / static_cast<double>(owners.sizes[owners.of[k]]);
  }
  return result;
}

Sum HeldOut::factors(Sum weighted) const {
  for (auto& [c, weight] : weighted) weight /= deviations_.at(c);
  return weighted;
}

}  // namespace pvcore
