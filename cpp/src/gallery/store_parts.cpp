#include "gallery/store_parts.hpp"

#include <cmath>

#include "base/checks.hpp"

namespace pvcore {
namespace {

using RowList = std::shared_ptr<const std::vector<Index>>;

/// The gaps are closed a group at a time.
Bulk plane_of(const ShortCodes& codes, std::shared_ptr<char> ShortCodes::* plane, RowList rows) {
  const auto write = [&codes, plane, rows](const Sink& sink) {
    ShortCodes group(codes.n_steps * kStepFeatures);
    group.make_room(kGroupRows);
    for (Index first = 0; first < length(*rows); first += kGroupRows) {
      group.size = 0;
      group.grow(std::min(kGroupRows, length(*rows) - first));
      for (Index i = 0; i < group.size; ++i) group.copy(i, codes, (*rows)[first + i]);
      sink({(group.*plane).get(), static_cast<std::size_t>(group.plane_size(kGroupRows))});
    }
  };
  return {codes.plane_size(length(*rows)), write};
}

std::vector<StoredRow> restore_rows(const Encoder& encoder, const StoreParts& parts) {
  std::vector<StoredRow> rows(parts.kept.size());
  std::vector<double> values;
  Index at = 0;
  for (Index i = 0; i < length(rows); ++i) {
    StoredRow& row = rows[i];
    row.kept = parts.kept[i];
    require(row.n_values(encoder) <= parts.records.size &&
                row.record_size(encoder) <= parts.records.size - at,
            "the gallery's records end early");
    row.record = part_of(parts.records.read, at);
    at += row.record_size(encoder);
    values.resize(row.n_values(encoder));
    row.get_values(encoder, values.data());
    check_stored_values(row.kept, values);
    require(std::isfinite(row.self()), "the gallery's records have NaN or infinity");
  }
  require(at == parts.records.size, "bytes follow the gallery's last record");
  return rows;
}

/// Wrong codes cannot be told from right ones without encoding. These checks keep a search safe.
ShortCodes restore_codes(Index width, StoreParts& parts) {
  const Index n = length(parts.kept);
  ShortCodes codes(width);
  codes.size = n, codes.capacity = ShortCodes::in_whole_groups(n);
  require(parts.high.size == codes.plane_size(n) && parts.low.size == parts.high.size,
          "the gallery's codes have the wrong size");
  codes.high = parts.high.read, codes.low = parts.low.read;
  const auto take = [&](std::vector<float>& terms, float least, float most) {
    const auto is_valid = [&](float term) { return term >= least && term <= most; };
    require(length(terms) == n && std::all_of(terms.begin(), terms.end(), is_valid),
            "the terms of the gallery's codes are out of range");
    return std::move(terms);
  };
  constexpr float kMost = ShortCodes::kLargest;
  codes.scales = take(parts.scales, 0, kMost);
  codes.selves = take(parts.selves, -kMost * kMost, std::numeric_limits<float>::infinity());
  codes.errors = take(parts.errors, 0, 1e3f * kMost);
  codes.rough_errors = take(parts.rough_errors, 0, 1e3f * kMost);
  codes.make_room(0);
  codes.grow(0);
  return codes;
}

}  // namespace

void check_stored_values(Kept kept, const std::vector<double>& values) {
  // A template may exceed its samples by a rounding.
  const double limit = 2 * (kept == Kept::kMapped ? kMaxFeature : kMaxMagnitude);
  require(all_within(values.data(), length(values), limit),
          "the gallery's samples have NaN, infinity or a huge value");
}

StoreParts parts_of(const Encoder& encoder, const EntryStore& store, std::vector<Index> listed) {
  StoreParts parts;
  if (listed.empty()) return parts;
  const RowList rows = std::make_shared<std::vector<Index>>(std::move(listed));
  const ShortCodes& codes = store.codes;
  for (const Index row : *rows) {
    parts.kept.push_back(store.rows[row].kept);
    parts.records.size += store.rows[row].record_size(encoder);
    parts.scales.push_back(codes.scales[row]), parts.selves.push_back(codes.selves[row]);
    parts.errors.push_back(codes.errors[row]);
    parts.rough_errors.push_back(codes.rough_errors[row]);
  }
  parts.records.write = [&encoder, &store, rows](const Sink& sink) {
    for (const Index i : *rows) {
      const StoredRow& row = store.rows[i];
      sink({row.record.get(), static_cast<std::size_t>(row.record_size(encoder))});
    }
  };
  parts.frame = *store.frame;
  parts.until_refit = store.until_refit;
  parts.high = plane_of(codes, &ShortCodes::high, rows);
  parts.low = plane_of(codes, &ShortCodes::low, rows);
  return parts;
}

EntryStore restore(const Encoder& encoder, StoreParts parts) {
  EntryStore store;
  store.rows = restore_rows(encoder, parts);
  if (store.rows.empty()) return store;
  const CodeFrame& frame = parts.frame;
  for (const RowVec* vector : {&frame.origin, &frame.centre, &frame.left_centre, &frame.steps}) {
    require(vector->size() == encoder.width(), "the frame of the gallery's codes has ",
            vector->size(), " features, not ", encoder.width());
  }
  require(frame.unit >= CodeFrame::kLeastUnit && frame.unit <= CodeFrame::kLargestUnit,
          "the unit of the gallery's codes cannot be ", frame.unit);
  store.codes = restore_codes(encoder.width(), parts);
  store.frame = std::make_shared<CodeFrame>(std::move(parts.frame));
  store.until_refit = parts.until_refit;
  return store;
}

}  // namespace pvcore
