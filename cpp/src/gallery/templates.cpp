#include "gallery/templates.hpp"

#include <cmath>

#include "base/checks.hpp"

namespace pvcore {
namespace {

/// Counts `more` into `all`, and returns its share of them. Relative to the largest, the weights
/// can neither overflow nor all underflow. If all are zero, the samples count equally.
double count_in(StoredRow& all, const StoredRow& more) {
  const double largest = std::max(all.weight, more.weight);
  const auto part = [&](const StoredRow& row) {
    return largest > 0 ? row.multiple * (row.weight / largest) : row.multiple;
  };
  all.multiple = part(all) + part(more);
  all.weight = largest;
  return part(more) / all.multiple;
}

StoredRow nothing_counted() {
  StoredRow all;
  all.weight = all.multiple = 0;
  return all;
}

void blend_in(double share, const double* x, double* mean, Index n) {
  for (Index j = 0; j < n; ++j) mean[j] = share < 1 ? mean[j] + share * (x[j] - mean[j]) : x[j];
}

void fill_template(const Encoder& encoder, const PoolMembers& members, StoredRow& out) {
  std::vector<double> mean(encoder.n_features()), x(mean.size());
  StoredRow all = nothing_counted();
  for (const StoredRow* row : members.rows) {
    row->get_values(encoder, x.data());
    blend_in(count_in(all, *row), x.data(), mean.data(), length(x));
  }
  out.set_values(encoder, mean.data());
}

// Scores are linear in z but for distances, and the mean of |q - z|^2 is |q - mean|^2 plus the mean
// of |z - mean|^2. So two entries are moved about their mean, and their selves are averaged.
void fill_mean(const Encoder& encoder, const PoolMembers& members, StoredRow& out,
               MapScratch& scratch) {
  const Index width = encoder.width(), n = length(members.rows);
  RowVec mean = RowVec::Zero(width);
  Mat both(2, width);
  double self = 0;
  StoredRow all = nothing_counted();
  const Blocks blocks = encoder.blocks(n);
  for (Index b = 0; b < blocks.count(); ++b) {
    std::vector<StoredRow> rows;
    for (Index i = blocks[b].first; i < blocks[b].end(); ++i) rows.push_back(*members.rows[i]);
    const MatMap z = map_rows(encoder, rows, scratch);
    for (Index i = 0; i < length(rows); ++i) {
      const double share = count_in(all, rows[i]);
      both.row(0) = mean, both.row(1) = z.row(i);
      blend_in(share, z.row(i).data(), mean.data(), width);
      double selves[] = {self, rows[i].self()};
      encoder.move_entries(mean, both, selves);
      self = (1 - share) * selves[0] + share * selves[1];
    }
  }
  out.set_values(encoder, mean.data());
  out.set_self(self);
}

}  // namespace

void check_weights(Span<const double> weights, Index n_samples) {
  require(weights.empty() || weights.size() == n_samples, "X has ", n_samples,
          " samples, but there are ", weights.size(), " weights");
  for (Index i = 0; i < weights.size(); ++i) {
    require(std::isfinite(weights[i]) && weights[i] >= 0,
            "weights must be finite and not negative, but row ", i, " is ", weights[i]);
  }
}

std::vector<double> make_template(Samples samples, Span<const double> weights) {
  require(samples.rows() > 0, "a template needs at least one sample");
  check_values(samples, "X");
  check_weights(weights, samples.rows());
  std::vector<double> mean(samples.cols()), x(mean.size());
  StoredRow all = nothing_counted(), one;
  for (Index i = 0; i < samples.rows(); ++i) {
    if (!weights.empty()) one.weight = weights[i];
    samples.copy_row(i, x.data());
    blend_in(count_in(all, one), x.data(), mean.data(), length(x));
  }
  return mean;
}

void PoolMembers::add(const StoredRow& row) {
  if (!rows.empty() && row.standing < rows.front()->standing) return;
  if (!rows.empty() && row.standing > rows.front()->standing) rows.clear();
  rows.push_back(&row);
}

StoredRow PoolMembers::summary() const {
  StoredRow all = nothing_counted();
  for (const StoredRow* row : rows) count_in(all, *row);
  all.key = key, all.owner = rows.front()->owner, all.standing = rows.front()->standing;
  return all;
}

std::vector<StoredRow> pooled_rows(const Encoder& encoder, Pooling pooling,
                                   const std::vector<PoolMembers>& people,
                                   const Execution& execution) {
  std::vector<StoredRow> rows;
  for (const PoolMembers& members : people) {
    StoredRow& row = rows.emplace_back(members.summary());
    row.kept = pooling == Pooling::kMean ? Kept::kMapped : Kept::kDouble;
    if (members.rows.size() == 1)
      row.record = members.rows[0]->record, row.kept = members.rows[0]->kept;
  }
  allocate_records(encoder, rows);
  std::vector<MapScratch> scratch(thread_count(execution));
  const Index limit = encoder.cost().block_rows(length(rows));
  parallel_blocks(length(rows), limit, execution, [&](Range some, int worker) {
    for (Index p = some.first; p < some.end(); ++p) {
      if (people[p].rows.size() == 1) continue;
      pooling == Pooling::kMean ? fill_mean(encoder, people[p], rows[p], scratch[worker])
                                : fill_template(encoder, people[p], rows[p]);
    }
  });
  return rows;
}

}  // namespace pvcore
