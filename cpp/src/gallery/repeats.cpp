#include "gallery/repeats.hpp"

#include "base/checks.hpp"
#include "model/vouching.hpp"

namespace pvcore {
namespace {

bool shows_repeats(const Encoder& encoder) {
  return std::min(encoder.width(), encoder.n_features()) >= kMinWidth;
}

}  // namespace

Repeated repeats_among(const std::vector<StoredRow>& rows, const std::vector<std::string>& labels,
                       const Roster& roster) {
  const Encoder& encoder = roster.samples().encoder();
  Repeated found;
  for (const StoredRow& row : rows) found.ids.push_back(row.key);
  if (labels.empty() || !shows_repeats(encoder)) return found;

  RowSet earlier(0);
  std::vector<Index> shared;
  std::string example;
  for (Index row = 0; row < length(rows); ++row) {
    if (rows[row].standing == Standing::kBlank) continue;
    const Fingerprint print = rows[row].print();
    if (const StoredRow* enrolled = roster.samples().find(print)) {
      const std::string& owner = enrolled->owner->first;
      require(owner == labels[row], "row ", row, " is enrolled already as '", owner,
              "', so it cannot be '", labels[row], "' too: remove one of them, or use that label");
      found.ids[row] = enrolled->key;
    } else if (const std::optional<Index> twin = earlier.find(print); !twin) {
      earlier.insert(print, row);
    } else if (labels[*twin] == labels[row]) {
      found.ids[row] = rows[*twin].key;
    } else {
      if (shared.empty()) example = "'" + labels[*twin] + "' and '" + labels[row] + "'";
      shared.push_back(row);
    }
  }
  if (!shared.empty()) {
    found.shared = {InputProblem::Kind::kEnrolled, shared,
                    "gives the same vector to two people, such as " + example + ", in " +
                        named("row", shared) + ". It stands only for the first"};
  }
  return found;
}

std::optional<InputProblem> repeats_among(Samples probes, const Roster& roster,
                                          const Execution& execution) {
  const Encoder& encoder = roster.samples().encoder();
  if (!shows_repeats(encoder)) return {};
  const RowSet prints(encoder.width());
  std::vector<std::uint8_t> is_enrolled(probes.rows());
  const auto look_up = [&](Range rows, const PairForm& block, int) {
    for (Index i = 0; i < rows.count; ++i) {
      is_enrolled[rows.first + i] =
          roster.samples().find(prints.print_of(entry_at(block, i).z)) != nullptr;
    }
  };
  const Blocks blocks = encoder.blocks(probes.rows());
  for_each_block(encoder, {probes, "Q"}, blocks, rows_from(0), kEntries, execution, look_up);

  RowSet earlier(probes.cols());
  std::vector<double> x(probes.cols());
  std::vector<Index> rows;
  for (Index row = 0; row < probes.rows(); ++row) {
    if (is_zero_row(probes, row)) continue;
    probes.copy_row(row, x.data());
    if (is_enrolled[row] || earlier.find(x.data())) {
      rows.push_back(row);
    } else {
      earlier.insert(x.data(), row);
    }
  }
  if (rows.empty()) return {};
  return InputProblem{InputProblem::Kind::kEnrolled, rows,
                      "has samples that are enrolled, or that repeat another, in " +
                          named("row", rows) + ". They are set aside"};
}

}  // namespace pvcore
