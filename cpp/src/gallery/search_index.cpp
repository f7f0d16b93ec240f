#include "gallery/search_index.hpp"

#include <cmath>

#include "base/checks.hpp"

namespace pvcore {
namespace {

// Runs body(rows, worker) on the parts of `rows` that lie between multiples of `step`.
template <class Body>
void parallel_aligned(Range rows, Index step, const Execution& execution, const Body& body) {
  const Index skipped = rows.first / step;
  parallel_for(ceil_div(rows.end(), step) - skipped, execution, [&](Index task, int worker) {
    const Index first = std::max(rows.first, (skipped + task) * step);
    body(Range{first, std::min(rows.end(), (skipped + task + 1) * step) - first}, worker);
  });
}

}  // namespace

SearchIndex::Block::Block(Index width)
    : z(kBlockRows, width),
      self(kBlockRows),
      rough_z(width, kBlockRows + 16),  // padded, or its rows would share one set of the cache
      rough_self(kBlockRows) {}

void SearchIndex::append(const std::vector<Index>& keys, const Fill& fill,
                         const Execution& execution) {
  if (keys.empty()) return;
  const Range added{size(), length(keys)};
  Index step = kBlockRows;
  while (step > encoder_.cost().block_rows(added.count)) step /= 2;
  try {
    fit_blocks(added.end());
    std::vector<Workspace> workspaces(thread_count(execution));
    parallel_aligned(added, step, execution, [&](Range rows, int worker) {
      Block& block = blocks_[rows.first / kBlockRows];
      const Index at = rows.first % kBlockRows;
      fill({rows.first - added.first, rows.count}, block.z.middleRows(at, rows.count),
           &block.self[at], workspaces[worker]);
    });
  } catch (...) {
    fit_blocks(size());
    throw;
  }
  for (const Index key : keys) {
    rows_.emplace(key, size());
    keys_.push_back(key);
  }

  // The origin follows the entries as they double or turn over, at a constant cost for each.
  until_new_origin_ -= added.count;
  if (!encoder_.needs_origin() || (until_new_origin_ > 0 && added.first > 0)) {
    return roughen(added, execution);
  }
  const Index width = encoder_.width();
  origin_ = central_point(size(), width,
                          [&](Index row, double* out) { std::copy_n(at_row(row).z, width, out); });
  until_new_origin_ = size();
  roughen({0, size()}, execution);
}

void SearchIndex::erase(Index key) {
  const Index row = rows_.at(key), last = size() - 1;
  if (row != last) {
    const Entry moved = at_row(last);
    Block& block = blocks_[row / kBlockRows];
    std::copy_n(moved.z, encoder_.width(), block.z.row(row % kBlockRows).data());
    block.self[row % kBlockRows] = moved.self;
    keys_[row] = keys_[last];
    rows_[keys_[row]] = row;
    roughen({row, 1}, serial());
  }
  keys_.pop_back();
  rows_.erase(key);
  fit_blocks(size());
}

void SearchIndex::fit_blocks(Index size) {
  const Index count = ceil_div(size, kBlockRows);
  while (length(blocks_) > count) blocks_.pop_back();
  while (length(blocks_) < count) blocks_.emplace_back(encoder_.width());
}

void SearchIndex::roughen(Range rows, const Execution& execution) {
  Execution to_the_end = execution;
  to_the_end.poll = nullptr;
  parallel_aligned(rows, kBlockRows, to_the_end, [&](Range part, int) {
    Block& block = blocks_[part.first / kBlockRows];
    if (part.count == std::min(kBlockRows, size() - part.first / kBlockRows * kBlockRows)) {
      block.max_norm = block.max_self = 0;  // every row of it is about to be measured
    }
    Mat z(1, encoder_.width());
    for (Index i = part.first % kBlockRows, end = i + part.count; i < end; ++i) {
      z = block.z.row(i);
      double self = block.self[i];
      encoder_.move_entries(origin_, z, &self);
      block.rough_z.col(i) = z.transpose().cast<float>();
      block.rough_self[i] = static_cast<float>(self);
      block.max_norm = std::max(block.max_norm, std::sqrt(dot(z.data(), z.data(), z.size())));
      block.max_self = std::max(block.max_self, std::abs(self) + std::abs(block.self[i]));
    }
  });
}

}  // namespace pvcore
