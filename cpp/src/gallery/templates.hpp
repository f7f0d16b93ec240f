// What stands for several samples of one person. It is a running mean, so that adding a sample
// costs the same however many there are.
#pragma once

#include "gallery/stored_row.hpp"
#include "pvcore/gallery.hpp"

namespace pvcore {

/// There are none, or one for each sample, finite and not negative.
void check_weights(Span<const double> weights, Index n_samples);

/// The rows to pool for one person: samples, or what stood for their earlier ones.
struct PoolMembers {
  /// Only those of the highest standing stay.
  void add(const StoredRow& row);
  /// The row that stands for them, as yet without a record.
  StoredRow summary() const;

  Index key;  ///< The person's first id.
  std::vector<const StoredRow*> rows = {};
};

/// A row for each person: their template, or an entry whose score is the mean of their scores.
std::vector<StoredRow> pooled_rows(const Encoder& encoder, Pooling pooling,
                                   const std::vector<PoolMembers>& people,
                                   const Execution& execution);

}  // namespace pvcore
