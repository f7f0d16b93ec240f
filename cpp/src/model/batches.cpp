#include "model/batches.hpp"

namespace pvcore {
namespace {

// Any point within the bulk of the samples will do as an origin, so a few of them suffice.
constexpr Index kOriginSamples = 9;

}  // namespace

RowVec origin_among(const Encoder& encoder, const Source& source, Index count,
                    const RowOf& row_of) {
  const Index n = std::min(count, kOriginSamples), width = encoder.width();
  if (n == 0 || !encoder.needs_origin()) return {};
  Workspace workspace;
  Mat few(n, width);
  const auto spread = [&](Index i) { return row_of(i * count / n); };
  encoder.map(workspace.load(source, n, spread), few, workspace);
  // Whole rows are compared at once, which sorts every column without a branch.
  RowVec lower(width);
  for (Index pass = 0; pass <= n / 2; ++pass) {
    for (Index i = pass + 1; i < n; ++i) {
      lower = few.row(pass).cwiseMin(few.row(i));
      few.row(i) = few.row(pass).cwiseMax(few.row(i));
      few.row(pass) = lower;
    }
  }
  return few.row(n / 2);
}

void encode_rows(const Encoder& encoder, const Source& source, Index count, const RowOf& row_of,
                 Encoding encoding, PairForm& out, const Execution& execution) {
  encoder.resize(out, count, encoding);
  std::vector<Workspace> workspaces(thread_count(execution));
  parallel_blocks(count, encoder.cost().block_rows(count), execution, [&](Range rows, int w) {
    const auto row = [&](Index i) { return row_of(rows.first + i); };
    const MatMap samples = workspaces[w].load(source, rows.count, row);
    encoder.encode(samples, encoding, out, rows.first, workspaces[w]);
  });
}

PairForm encode_together(const Encoder& encoder, Samples samples, Index count, const RowOf& row_of,
                         const Execution& execution) {
  const Source source{samples, "X"};
  const RowVec origin = origin_among(encoder, source, count, row_of);
  PairForm form;
  encode_rows(encoder, source, count, row_of, {true, &origin}, form, execution);
  return form;
}

void for_each_block(const Encoder& encoder, const Source& source, const Blocks& blocks,
                    const RowOf& row_of, Encoding encoding, const Execution& execution,
                    const std::function<void(Range, const PairForm&, int)>& body) {
  std::vector<std::pair<Workspace, PairForm>> workers(thread_count(execution));
  parallel_for(blocks.count(), execution, [&](Index b, int worker) {
    const Range rows = blocks[b];
    auto& [workspace, block] = workers[worker];
    encoder.resize(block, rows.count, encoding);
    const auto row = [&](Index i) { return row_of(rows.first + i); };
    encoder.encode(workspace.load(source, rows.count, row), encoding, block, 0, workspace);
    body(rows, block, worker);
  });
}

}  // namespace pvcore
