#include "gallery/search_index.hpp"

#include <cmath>

#include "base/checks.hpp"
#include "gallery/make_room.hpp"

namespace pvcore {

SearchIndex::Change SearchIndex::prepare(std::vector<Index> removed_keys,
                                         std::vector<Index> added_keys, EntryStore added,
                                         int n_threads) {
  Change change{std::move(removed_keys), std::move(added_keys), std::move(added)};
  const Index width = encoder_.width(), n_added = change.added.size();
  if (n_added > 0 || size() > 0) change.scratch.resize(n_threads, width);
  change.added_rows.reserve(n_added);
  for (const Index key : change.added_keys) change.added_rows.emplace(key, 0);
  make_room(rows_, n_added);
  make_room(keys_, n_added);
  entries_.make_room_for(change.added);

  // The origin follows the entries as they double or turn over, at a constant cost for each.
  const Index n_kept = size() - length(change.removed_keys);
  if (encoder_.needs_origin() && n_added > 0 && (n_added >= until_new_origin_ || n_kept == 0)) {
    change.origin = central_point(n_kept + n_added, width, [&](Index i, double* out) {
      std::copy_n((i < n_kept ? entries_[i] : change.added[i - n_kept]).z, width, out);
    });
  }
  return change;
}

void SearchIndex::commit(Change& change) noexcept {
  for (const Index key : change.removed_keys) erase(key, change.scratch.data());

  const Index n_kept = size();
  std::vector<Index>& keys = change.added_keys;
  std::rotate(keys.begin(), keys.end() - entries_.append(std::move(change.added)), keys.end());
  for (const Index key : keys) {
    change.added_rows.find(key)->second = length(keys_);
    keys_.push_back(key);
  }
  rows_.merge(change.added_rows);

  until_new_origin_ = change.origin ? size() : until_new_origin_ - length(keys);
  if (change.origin) origin_.swap(*change.origin);
  if (!keys.empty()) round_from(change.origin ? 0 : n_kept, change.scratch);
}

void SearchIndex::erase(Index key, double* scratch) noexcept {
  const Index row = rows_.find(key)->second;
  entries_.erase(row);
  keys_[row] = keys_.back();
  rows_.find(keys_[row])->second = row;
  keys_.pop_back();
  rows_.erase(key);
  if (row < size()) round_to_single({row, 1}, scratch);
}

void SearchIndex::round_from(Index first, Mat& scratch) noexcept {
  Execution execution;
  execution.n_threads = static_cast<int>(scratch.rows());
  const Index first_block = first / kBlockRows;
  const auto round_block = [&](Index task, int worker) {
    const Index start = (first_block + task) * kBlockRows, from = std::max(first, start);
    round_to_single({from, std::min(size(), start + kBlockRows) - from},
                    scratch.row(worker).data());
  };
  // A std::function holds a reference without allocating.
  parallel_for(ceil_div(size(), kBlockRows) - first_block, execution, std::cref(round_block));
}

// The rows lie in one block.
void SearchIndex::round_to_single(Range rows, double* scratch) noexcept {
  EntryBlock& block = entries_.block(rows.first / kBlockRows);
  const Index first = rows.first % kBlockRows, end = first + rows.count;
  const Index n_in_block = std::min(kBlockRows, size() - (rows.first - first));
  if (rows.count == n_in_block) block.max_norm = block.max_self = 0;
  Eigen::Map<Mat> z(scratch, 1, encoder_.width());
  for (Index i = first; i < end; ++i) {
    z = block.z.row(i);
    double self = block.self[i];
    encoder_.move_entries(origin_, z, &self);
    block.rough_z.col(i) = z.transpose().cast<float>();
    block.rough_self[i] = static_cast<float>(self);
    block.max_norm = std::max(block.max_norm, std::sqrt(dot(z.data(), z.data(), z.size())));
    block.max_self = std::max(block.max_self, std::abs(self) + std::abs(block.self[i]));
  }
  if (end == kBlockRows) {
    block.codes.fit(block.rough_z);
  } else if (n_in_block == kBlockRows) {
    block.codes.update(block.rough_z, {first, rows.count});
  }
}

}  // namespace pvcore
