// An EntryStore as it is saved, which is nearly as it lies in memory.
#pragma once

#include <string_view>

#include "gallery/entry_store.hpp"

namespace pvcore {

/// Takes the bytes of a file, in order.
using Sink = std::function<void(std::string_view)>;

/// Bytes that are too many to copy. They are written in pieces, and stay where they were read.
struct Bulk {
  Index size = 0;
  std::function<void(const Sink&)> write = {};
  std::shared_ptr<char> read = {};
};

/// A matrix that lies elsewhere, and is too large to copy whole.
struct RowSource {
  Index rows = 0;
  Index cols = 0;
  std::function<void(Index row, double* out)> copy_row = {};
};

/// An EntryStore without its gaps.
struct StoreParts {
  std::vector<Kept> kept;
  Bulk records;
  CodeFrame frame;
  Index until_refit = 0;
  std::vector<float> scales, selves, errors, rough_errors;
  Bulk high, low;
};

/// Of these rows, in this order. The parts refer to the store.
StoreParts parts_of(const Encoder& encoder, const EntryStore& store, std::vector<Index> rows);

/// It encodes nothing. Throws std::invalid_argument if the parts do not fit together.
EntryStore restore(const Encoder& encoder, StoreParts parts);

/// Throws std::invalid_argument unless these are values that a row of this kind can have.
void check_stored_values(Kept kept, const std::vector<double>& values);

}  // namespace pvcore
