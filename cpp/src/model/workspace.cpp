#include "model/workspace.hpp"

#include <cmath>

#include "base/checks.hpp"
#include "base/parallel.hpp"
#include "kernel/base_kernel.hpp"
#include "linalg/blas.hpp"
#include "model/validation.hpp"

namespace pvcore {
namespace {

void apply_step(const Columns& step, const MatView& in, MatRef out) {
  out = in.middleCols(step.first, step.count);
}

void apply_step(const Centre& step, const MatView& in, MatRef out) {
  for (Index i = 0; i < in.rows(); ++i) out.row(i) = in.row(i) - view(step.mean);
}

void apply_step(const Projection& step, const MatView& in, MatRef out) {
  project_rows(in, view(step.components), out);
  require_no_overflow(out, kMaxFeature);
}

void apply_step(const UnitLength&, const MatView& in, MatRef out) {
  for (Index i = 0; i < in.rows(); ++i) {
    const double square = dot(in.row(i).data(), in.row(i).data(), in.cols());
    if (square > 1e-280) {
      out.row(i) = in.row(i) * (1 / std::sqrt(square));
    } else {  // zero, or so small that its square underflows
      out.row(i) = in.row(i) * 0x1p600;
      out.row(i).normalize();
    }
  }
}

void apply_step(const KernelValues& step, const MatView& in, MatRef out) {
  kernel_block(step.kernel, in, view(step.support), out);
  require_no_overflow(out, kMaxFeature);
}

}  // namespace

void require_no_overflow(const MatView& values, double limit) {
  for (Index i = 0; i < values.rows(); ++i) {
    require(all_within(values.row(i).data(), values.cols(), limit),
            "the model overflows on these samples: they are far larger than it can take");
  }
}

void Source::require_width(Index width) const {
  check_width(samples, width, name);
  require(samples.rows() >= 0, name, " cannot have ", samples.rows(), " rows");
  check_values(samples.middle_rows(0, index.empty() && samples.rows() > 0), name);
}

void Source::read(Index row, double* out) const {
  samples.copy_row(row, out);
  if (all_within(out, samples.cols(), kMaxMagnitude)) return;
  // Name the first bad row, rather than the one that this thread happened to meet.
  if (index.empty()) {
    check_values(samples, name);
  } else {
    check_pairs({samples, index}, name);
  }
}

Index MapCost::block_rows(Index total) const {
  // Products need some dozens of rows to run at speed; very wide blocks must still fit in memory.
  const Index wanted = std::max(items_per_task(operations), std::clamp<Index>(total / 16, 64, 256));
  return std::clamp<Index>((Index{1} << 21) / (widest + 1), 1, wanted);
}

MapCost cost_of(const FeatureMap& map, Index width) {
  constexpr Index kPass = 4;  // a pass over memory, in multiplications of a matrix product
  MapCost cost{kPass * width, width};
  for (const Step& step : map) {
    const Index next = width_after(step, width);
    const bool product =
        std::holds_alternative<Projection>(step) || std::holds_alternative<KernelValues>(step);
    cost.operations += next * (product ? width + kPass : kPass);
    cost.widest = std::max(cost.widest, next);
    width = next;
  }
  return cost;
}

void Workspace::reserve(Index size) {
  for (Buffer<double>* buffer : {&input_, &steps_[0], &steps_[1]}) buffer->reserve(size);
}

void Workspace::apply(const FeatureMap& map, const MatView& in, MatRef out) {
  using Strided = Eigen::Map<Mat, 0, Eigen::OuterStride<>>;
  if (map.empty()) out = in;
  const double* values = in.data();
  Index width = in.cols(), stride = in.outerStride();
  for (Index s = 0; s < length(map); ++s) {
    const Eigen::Map<const Mat, 0, Eigen::OuterStride<>> from(values, in.rows(), width, stride);
    const bool last = s + 1 == length(map);
    width = width_after(map[s], width);
    stride = last ? out.outerStride() : width;
    Strided to(last ? out.data() : steps_[s % 2].reserve(in.rows() * width), in.rows(), width,
               stride);
    std::visit([&](const auto& step) { apply_step(step, from, to); }, map[s]);
    values = to.data();
  }
}

void transform(const FeatureMap& map, Samples samples, Span<double> out,
               const Execution& execution) {
  const Source source{samples, "X"};
  source.require_width(samples.cols());
  const Index width = output_width(map, samples.cols());
  check_output(out.size(), samples.rows(), width);
  MatMap result(out.data(), samples.rows(), width);
  std::vector<Workspace> workspaces(thread_count(execution));
  const Index limit = cost_of(map, samples.cols()).block_rows(samples.rows());
  parallel_blocks(samples.rows(), limit, execution, [&](Range rows, int worker) {
    Workspace& workspace = workspaces[worker];
    const MatMap in = workspace.load(source, rows.count, [&](Index i) { return rows.first + i; });
    workspace.apply(map, in, result.middleRows(rows.first, rows.count));
    require_no_overflow(result.middleRows(rows.first, rows.count), kMaxFeature);
  });
}

}  // namespace pvcore
