// A sample as a gallery keeps it.
#pragma once

#include <string>

#include "base/row_set.hpp"
#include "gallery/bytes.hpp"
#include "model/batches.hpp"

namespace pvcore {

/// What may rest on a sample. Whatever it is, the sample stays enrolled and can be searched for.
/// A person's score pools only their samples of the highest standing.
enum class Standing : std::uint8_t {
  kBlank,      ///< Nothing: it is all zeros, as from an extractor that failed.
  kUnvouched,  ///< A score, but no decision.
  kVouched,
};

/// What the values of a record are.
enum class Kept : std::uint8_t {
  kSingle,  ///< The sample, which single precision holds exactly.
  kDouble,  ///< The sample.
  kMapped,  ///< Only its z, in double: a mean of entries, or from a file of an earlier format.
};

/// Its record holds its self, the fingerprint of its z, and its values. The first two are written
/// when it is first encoded, and then the record never changes.
struct StoredRow {
  static constexpr Index kPrintOffset = sizeof(double);
  static constexpr Index kValuesOffset = kPrintOffset + sizeof(Fingerprint);

  Index n_values(const Encoder& encoder) const {
    return kept == Kept::kMapped ? encoder.width() : encoder.n_features();
  }
  Index record_size(const Encoder& encoder) const {
    return kValuesOffset + n_values(encoder) * (kept == Kept::kSingle ? 4 : 8);
  }
  /// NaN until it is encoded.
  double self() const;
  void set_self(double self);
  Fingerprint print() const;
  void set_print(const Fingerprint& print);
  void get_values(const Encoder& encoder, double* out) const;
  void set_values(const Encoder& encoder, const double* values);

  std::shared_ptr<char> record;  ///< Null once it is removed.
  Index key = 0;
  std::pair<const std::string, std::vector<Index>>* owner = nullptr;  ///< A Roster::Person.
  /// It counts as `multiple` samples of this quality. Their product could overflow.
  double weight = 1, multiple = 1;
  std::int32_t camera = 0;  ///< Its number in the roster; 0 if unknown.
  Standing standing = Standing::kVouched;
  Kept kept = Kept::kDouble;
};

/// Gives each row a new record: a copy of the one that it has, or else one that is not yet encoded.
void allocate_records(const Encoder& encoder, std::vector<StoredRow>& rows);

/// Rows with a copy of each sample, after a check of the values.
std::vector<StoredRow> rows_of(const Encoder& encoder, const Source& source, Index count,
                               const RowOf& row_of, const Execution& execution);

/// One thread's memory for `map_rows`.
struct MapScratch {
  Buffer<double> inputs, z;
  Workspace workspace;
};

/// The z of these rows, valid until the scratch is used again. Its last bits may depend on the
/// other rows of the call.
MatMap map_rows(const Encoder& encoder, Span<const StoredRow> rows, MapScratch& scratch);

}  // namespace pvcore
