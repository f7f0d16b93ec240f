// The only place that starts threads.
#pragma once

#include <algorithm>
#include <functional>

#include "pvcore/execution.hpp"

namespace pvcore {

int thread_count(const Execution& execution);

/// Sets the calling thread's number of threads in some library, and returns the former.
using ThreadSetting = int (*)(int);

/// Says that BLAS runs on LLVM's or Intel's OpenMP, which needs care around a fork.
void note_llvm_openmp(ThreadSetting exchange);

inline void poll(const Execution& execution) {
  if (execution.poll) execution.poll();
}

/// For work within a task.
inline Execution serial() {
  Execution execution;
  execution.n_threads = 1;
  return execution;
}

/// Runs body(task, worker) for each task, with worker below thread_count. Polls between tasks, and
/// rethrows the first exception on the calling thread. A single task starts no thread.
void parallel_for(Index n_tasks, const Execution& execution,
                  const std::function<void(Index, int)>& body);

inline Index ceil_div(Index a, Index b) { return (a + b - 1) / b; }

struct Range {
  Index first;
  Index count;
  Index end() const { return first + count; }
};

/// `total` items in nearly equal blocks of at most `limit`.
class Blocks {
 public:
  Blocks(Index total, Index limit) : total_(total), count_(ceil_div(total, limit)) {
    size_ = count_ ? ceil_div(total, count_) : 1;
    size_ = std::min(limit, ceil_div(size_, 16) * 16);  // whole SIMD panels
    count_ = ceil_div(total, size_);
  }
  Index count() const { return count_; }
  Index max_size() const { return std::min(size_, total_); }
  Range operator[](Index block) const {
    return {block * size_, std::min(size_, total_ - block * size_)};
  }

 private:
  Index total_, count_, size_;
};

/// parallel_for over blocks: body(range, worker).
template <class Body>
void parallel_blocks(Index total, Index limit, const Execution& execution, const Body& body) {
  const Blocks blocks(total, limit);
  parallel_for(blocks.count(), execution, [&](Index b, int worker) { body(blocks[b], worker); });
}

/// parallel_blocks, one item at a time: body(item).
template <class Body>
void parallel_each(Index total, Index limit, const Execution& execution, const Body& body) {
  parallel_blocks(total, limit, execution, [&](Range range, int) {
    for (Index item = range.first; item < range.end(); ++item) body(item);
  });
}

/// How many items, of `cost` operations each, make a task that is worth a thread.
inline Index items_per_task(Index cost) { return std::max<Index>(1, (1 << 18) / (cost + 1)); }

}  // namespace pvcore
