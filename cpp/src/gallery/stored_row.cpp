#include "gallery/stored_row.hpp"

#include <utility>

#include "base/memory.hpp"

namespace pvcore {
namespace {

/// Records are allocated together up to this size, and freed when the last of them is removed.
constexpr Index kChunkBytes = 1 << 20;

bool fits_single(const double* x, Index n) {
  return std::all_of(x, x + n, [](double value) { return static_cast<float>(value) == value; });
}

}  // namespace

double StoredRow::self() const {
  double value;
  load_numbers(record.get(), &value, 1);
  return value;
}

void StoredRow::set_self(double self) { store_numbers(&self, record.get(), 1); }

Fingerprint StoredRow::print() const {
  Fingerprint print;
  load_numbers(record.get() + kPrintOffset, print.values.data(), print.values.size());
  return print;
}

void StoredRow::set_print(const Fingerprint& print) {
  store_numbers(print.values.data(), record.get() + kPrintOffset, print.values.size());
}

void StoredRow::get_values(const Encoder& encoder, double* out) const {
  const char* bytes = record.get() + kValuesOffset;
  const Index n = n_values(encoder);
  if (kept != Kept::kSingle) return load_numbers(bytes, out, n);
  for (Index j = 0; j < n; ++j) {
    float value;
    load_numbers(bytes + j * sizeof value, &value, 1);
    out[j] = value;
  }
}

void StoredRow::set_values(const Encoder& encoder, const double* values) {
  char* bytes = record.get() + kValuesOffset;
  const Index n = n_values(encoder);
  if (kept != Kept::kSingle) return store_numbers(values, bytes, n);
  for (Index j = 0; j < n; ++j) {
    const auto value = static_cast<float>(values[j]);
    store_numbers(&value, bytes + j * sizeof value, 1);
  }
}

void allocate_records(const Encoder& encoder, std::vector<StoredRow>& rows) {
  Index needed = 0, used = 0, size = 0;
  for (const StoredRow& row : rows) needed += row.record_size(encoder);
  require_memory(static_cast<double>(needed), "the gallery");
  std::shared_ptr<char> chunk;
  for (StoredRow& row : rows) {
    const Index own = row.record_size(encoder);
    if (used + own > size) {
      size = std::clamp(kChunkBytes, own, needed), used = 0;
      chunk = shared_bytes(size);
    }
    const std::shared_ptr<char> old = std::exchange(row.record, part_of(chunk, used));
    used += own, needed -= own;
    if (old) {
      std::copy_n(old.get(), own, row.record.get());
    } else {
      row.set_self(std::numeric_limits<double>::quiet_NaN());
      row.set_print({});
    }
  }
}

std::vector<StoredRow> rows_of(const Encoder& encoder, const Source& source, Index count,
                               const RowOf& row_of, const Execution& execution) {
  const Index width = encoder.n_features();
  source.require_width(width);
  std::vector<StoredRow> rows(count);
  const auto for_each_row = [&](const auto& use) {
    parallel_blocks(count, items_per_task(width), execution, [&](Range some, int) {
      std::vector<double> x(width);
      for (Index i = some.first; i < some.end(); ++i) {
        source.read(row_of(i), x.data());
        use(rows[i], x.data());
      }
    });
  };
  if (source.samples.floats()) {
    for (StoredRow& row : rows) row.kept = Kept::kSingle;
  } else {
    for_each_row([&](StoredRow& row, const double* x) {
      row.kept = fits_single(x, width) ? Kept::kSingle : Kept::kDouble;
    });
  }
  allocate_records(encoder, rows);
  for_each_row([&](StoredRow& row, const double* x) { row.set_values(encoder, x); });
  return rows;
}

MatMap map_rows(const Encoder& encoder, Span<const StoredRow> rows, MapScratch& scratch) {
  MatMap z(scratch.z.reserve(rows.size() * encoder.width()), rows.size(), encoder.width());
  for (Index first = 0; first < rows.size();) {
    Index count = 0;
    while (first + count < rows.size() && rows[first + count].kept != Kept::kMapped) ++count;
    if (count == 0) {
      rows[first].get_values(encoder, z.row(first).data());
      ++first;
      continue;
    }
    MatMap x(scratch.inputs.reserve(count * encoder.n_features()), count, encoder.n_features());
    for (Index i = 0; i < count; ++i) rows[first + i].get_values(encoder, x.row(i).data());
    encoder.map(x, z.middleRows(first, count), scratch.workspace);
    first += count;
  }
  return z;
}

}  // namespace pvcore
