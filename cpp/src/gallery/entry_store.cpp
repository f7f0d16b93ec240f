#include "gallery/entry_store.hpp"

#include "base/memory.hpp"
#include "gallery/make_room.hpp"

namespace pvcore {

EntryBlock::EntryBlock(Index width)
    : z(kBlockRows, width),
      self(kBlockRows),
      rough_z(width, kBlockRows + 16),  // padded, or its rows would share one set of the cache
      rough_self(kBlockRows),
      codes(width, kBlockRows) {}

EntryStore::EntryStore(const Encoder& encoder, Index count, const Fill& fill,
                       const Execution& execution)
    : size_(count) {
  if (count == 0) return;
  constexpr double kBytesPerFeature = sizeof(double) + sizeof(float) + 2.0 / 3;  // with the codes
  require_memory(kBytesPerFeature * static_cast<double>(count * encoder.width()), "the gallery");
  for (Index row = 0; row < count; row += kBlockRows) blocks_.emplace_back(encoder.width());
  Index step = kBlockRows;  // divides kBlockRows, so that a task stays within a block
  while (step > encoder.cost().block_rows(count)) step /= 2;
  std::vector<Workspace> workspaces(thread_count(execution));
  parallel_for(ceil_div(count, step), execution, [&](Index task, int worker) {
    const Range rows{task * step, std::min(step, count - task * step)};
    EntryBlock& block = blocks_[rows.first / kBlockRows];
    const Index at = rows.first % kBlockRows;
    fill(rows, block.z.middleRows(at, rows.count), &block.self[at], workspaces[worker]);
  });
}

void EntryStore::erase(Index row) noexcept {
  if (row != size_ - 1) assign(row, (*this)[size_ - 1]);
  shrink(size_ - 1);
}

void EntryStore::make_room_for(const EntryStore& more) { make_room(blocks_, more.blocks_.size()); }

Index EntryStore::append(EntryStore more) noexcept {
  const Index n = std::min(more.size_, ceil_div(size_, kBlockRows) * kBlockRows - size_);
  for (Index i = 0; i < n; ++i) assign(size_ + i, more[more.size_ - n + i]);
  size_ += more.size_;
  more.shrink(more.size_ - n);
  for (EntryBlock& block : more.blocks_) blocks_.push_back(std::move(block));
  return n;
}

void EntryStore::assign(Index row, Entry entry) noexcept {
  EntryBlock& block = blocks_[row / kBlockRows];
  std::copy_n(entry.z, block.z.cols(), block.z.row(row % kBlockRows).data());
  block.self[row % kBlockRows] = entry.self;
}

void EntryStore::shrink(Index size) noexcept {
  size_ = size;
  blocks_.erase(blocks_.begin() + ceil_div(size, kBlockRows), blocks_.end());
}

}  // namespace pvcore
