// The best k of a stream whose scores are at first known only within an error.
#pragma once

#include "base/lists.hpp"
#include "base/top_k.hpp"

namespace pvcore {

/// It keeps every row that could be among the best, and puts off the exact score until the end,
/// when few rows remain. `rescore(row)` gives the exact score and the key as a Ranked.
class Shortlist {
 public:
  explicit Shortlist(Index k) : k_(static_cast<std::size_t>(k)), assured_(k), exact_(k) {}

  /// At least k entries are known to score this or more.
  double cutoff() const { return std::max({cutoff_, assured_.cutoff(), exact_.cutoff()}); }
  void raise_cutoff(double cutoff) { cutoff_ = std::max(cutoff_, cutoff); }

  template <class Rescore>
  void offer(double score, double error, Index row, const Rescore& rescore) {
    assured_.offer(score - error, row);
    pending_.push_back({score + error, row});
    if (pending_.size() < next_review_) return;
    drop_hopeless();
    if (pending_.size() > 2 * k_ + kMaxUndecided) settle(rescore);
    next_review_ = 2 * (k_ + pending_.size());
  }

  /// Takes in what another thread found.
  void merge(const Shortlist& other) {
    assured_.merge(other.assured_);
    exact_.merge(other.exact_);
    pending_.insert(pending_.end(), other.pending_.begin(), other.pending_.end());
  }

  /// Best first.
  template <class Rescore>
  const std::vector<Ranked>& finish(const Rescore& rescore) {
    assured_.sorted();
    drop_hopeless();
    settle(rescore);
    return exact_.sorted();
  }

 private:
  /// Beyond this, rows tie or are closer than the error, and only exact scores can thin them out.
  static constexpr std::size_t kMaxUndecided = 512;

  void drop_hopeless() {
    drop_if(pending_, [least = cutoff()](const Ranked& item) { return item.value < least; });
  }

  template <class Rescore>
  void settle(const Rescore& rescore) {
    // The likeliest first, whose exact scores then rule out most of the others.
    if (pending_.size() > k_) std::sort(pending_.begin(), pending_.end(), ranks_before);
    for (std::size_t i = 0; i < pending_.size(); ++i) {
      if (pending_[i].value < cutoff()) continue;
      const Ranked exact = rescore(pending_[i].key);
      exact_.offer(exact.value, exact.key);
      if (i == k_) exact_.sorted();  // which raises its cutoff
    }
    pending_.clear();
  }

  std::size_t k_, next_review_ = 0;
  double cutoff_ = -std::numeric_limits<double>::infinity();
  TopK assured_;                 // the least that each row scores
  std::vector<Ranked> pending_;  // the most that it scores
  TopK exact_;
};

}  // namespace pvcore
