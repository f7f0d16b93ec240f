#include "model/expansion.hpp"

#include "base/checks.hpp"
#include "linalg/blas.hpp"

namespace pvcore {
namespace {

// With features below kMaxFeature, no score can overflow.
constexpr double kMaxLeft = 1e175;
constexpr double kMaxSelf = 1e300;
constexpr Index kOriginSamples = 9;

template <class Kind>
bool is(const Term& term) {
  return std::holds_alternative<Kind>(term.form);
}

// self += weight * (z'Az / 2 + c'z)
void add_self(const Quadratic& form, double weight, const MatView& z, double* self,
              Workspace& workspace) {
  MatMap az = workspace.spare(z.rows(), z.cols());
  project_rows(z, view(form.a), az);
  for (Index i = 0; i < z.rows(); ++i) {
    const double* row = z.row(i).data();
    self[i] +=
        weight * (dot(az.row(i).data(), row, z.cols()) / 2 + dot(form.c.data(), row, z.cols()));
  }
}

void add_self(const SparseQuadratic& form, double weight, const MatView& z, double* self) {
  for (Index i = 0; i < z.rows(); ++i) {
    self[i] += weight * z.row(i).dot(view(form.a).cwiseProduct(z.row(i)) * 0.5 + view(form.c));
  }
}

void multiply_by_b(const SparseQuadratic& form, const MatView& z, MatRef out) {
  out.setZero();
  for (Index i = 0; i < z.rows(); ++i) {
    for (Index k = 0; k < length(form.b_index); ++k) {
      const auto [p, q] = form.b_index[k];
      out(i, p) += form.b_values[k] * z(i, q);
      out(i, q) += form.b_values[k] * z(i, p);
    }
  }
}

}  // namespace

Expansion::Expansion(const Model& model)
    : n_features_(model.n_features()), bias_(model.bias()), ceiling_(model.bias()) {
  for (const Term& term : model.terms()) {
    const Index count = output_width(term.map, n_features_);
    parts_.push_back({&term, width_, count});
    width_ += count;
    const MapCost map = cost_of(term.map, n_features_);
    cost_.operations += map.operations + (is<Quadratic>(term) ? 2 * count * count : 0);
    cost_.widest = std::max({cost_.widest, map.widest, width_});
    has_distance_ |= is<Distance>(term);
    has_quadratic_ |= is<Quadratic>(term) || is<SparseQuadratic>(term);
    if (!is<Distance>(term) || term.weight < 0) ceiling_ = kInfinity;
  }
}

void Expansion::map(const MatView& samples, MatRef z, Workspace& workspace) const {
  for (const auto& [term, first, count] : parts_) {
    if (count > 0) workspace.apply(term->map, samples, z.middleCols(first, count));
  }
}

void Expansion::fill_self(const MatView& z, double* self, Workspace& workspace) const {
  std::fill_n(self, z.rows(), 0.0);
  for (const auto& [term, first, count] : parts_) {
    if (const auto* dense = std::get_if<Quadratic>(&term->form)) {
      add_self(*dense, term->weight, z.middleCols(first, count), self, workspace);
    } else if (const auto* sparse = std::get_if<SparseQuadratic>(&term->form)) {
      add_self(*sparse, term->weight, z.middleCols(first, count), self);
    }
  }
  require_no_overflow(MatMap(self, 1, z.rows()), kMaxSelf);
}

void Expansion::fill_quadratic_left(const MatView& z, MatRef left) const {
  for (const auto& [term, first, count] : parts_) {
    auto out = left.middleCols(first, count);
    if (const auto* dense = std::get_if<Quadratic>(&term->form)) {
      project_rows(z.middleCols(first, count), view(dense->b), out);
    } else if (const auto* sparse = std::get_if<SparseQuadratic>(&term->form)) {
      multiply_by_b(*sparse, z.middleCols(first, count), out);
    } else {
      continue;
    }
    if (term->weight != 1) out *= term->weight;
    require_no_overflow(out, kMaxLeft);
  }
}

double Expansion::cross(const double* x, const double* x_left, const double* y) const {
  double total = 0;
  for (const auto& [term, first, count] : parts_) {
    if (is<Distance>(*term)) {
      total -= term->weight * squared_distance(x + first, y + first, count);
    } else if (is<InnerProduct>(*term)) {
      total += term->weight * dot(x + first, y + first, count);
    } else {
      total += dot(x_left + first, y + first, count);
    }
  }
  return total;
}

// -|x - y|^2 = -|x - o|^2 - |y - o|^2 + 2 (x - o).(y - o)
void Expansion::shift(const RowVec& origin, MatRef z, double* self) const {
  for (const auto& [term, first, count] : parts_) {
    if (!is<Distance>(*term)) continue;
    for (Index i = 0; i < z.rows(); ++i) {
      double* row = z.row(i).data() + first;
      if (origin.size() > 0) add_scaled(-1.0, origin.data() + first, row, count);
      self[i] -= term->weight * dot(row, row, count);
    }
  }
}

void Expansion::fill_plain_left(const MatView& z, MatRef left) const {
  for (const auto& [term, first, count] : parts_) {
    if (!is<Distance>(*term) && !is<InnerProduct>(*term)) continue;
    const double scale = is<Distance>(*term) ? 2 * term->weight : term->weight;
    left.middleCols(first, count) = scale * z.middleCols(first, count);
  }
}

RowVec central_point(Index count, Index width, const std::function<void(Index, double*)>& row) {
  const Index n = std::min(count, kOriginSamples);
  if (n == 0) return {};
  Mat few(n, width);
  for (Index i = 0; i < n; ++i) row(i * count / n, few.row(i).data());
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

RowVec origin_among(const Expansion& expansion, const Source& source, Index count,
                    const std::function<Index(Index)>& row_of) {
  if (!expansion.has_distance()) return {};
  const Index n = std::min(count, kOriginSamples);
  Workspace workspace;
  Mat z(n, expansion.width());
  const auto spread = [&](Index i) { return row_of(i * count / n); };
  expansion.map(workspace.load(source, n, spread), z, workspace);
  return central_point(n, z.cols(),
                       [&](Index i, double* out) { std::copy_n(z.row(i).data(), z.cols(), out); });
}

void resize(const Expansion& expansion, Index count, Wanted wanted, PairForm& out) {
  const bool left = wanted.left && (wanted.origin || expansion.has_quadratic());
  out.left.resize(left ? count : 0, expansion.width());
  out.right.resize(count, expansion.width());
  out.self.resize(count);
}

void expand_block(const Expansion& expansion, const MatView& samples, Wanted wanted, PairForm& out,
                  Index first, Workspace& workspace) {
  const Index count = samples.rows();
  auto z = out.right.middleRows(first, count);
  expansion.map(samples, z, workspace);
  expansion.fill_self(z, out.self.data() + first, workspace);
  if (wanted.left && expansion.has_quadratic()) {
    expansion.fill_quadratic_left(z, out.left.middleRows(first, count));
  }
  if (!wanted.origin) return;
  expansion.shift(*wanted.origin, z, out.self.data() + first);
  if (wanted.left) expansion.fill_plain_left(z, out.left.middleRows(first, count));
}

void expand(const Expansion& expansion, const Source& source, Index count,
            const std::function<Index(Index)>& row_of, Wanted wanted, PairForm& out,
            const Execution& execution) {
  resize(expansion, count, wanted, out);
  std::vector<Workspace> workspaces(thread_count(execution));
  parallel_blocks(count, expansion.cost().block_rows(count), execution, [&](Range rows, int w) {
    const auto row = [&](Index i) { return row_of(rows.first + i); };
    const MatMap samples = workspaces[w].load(source, rows.count, row);
    expand_block(expansion, samples, wanted, out, rows.first, workspaces[w]);
  });
}

void for_each_block(const Expansion& expansion, const Source& source, const Blocks& blocks,
                    const std::function<Index(Index)>& row_of, Wanted wanted,
                    const Execution& execution,
                    const std::function<void(Range, const PairForm&, int)>& body) {
  std::vector<std::pair<Workspace, PairForm>> workers(thread_count(execution));
  parallel_for(blocks.count(), execution, [&](Index b, int worker) {
    const Range rows = blocks[b];
    auto& [workspace, block] = workers[worker];
    resize(expansion, rows.count, wanted, block);
    const auto row = [&](Index i) { return row_of(rows.first + i); };
    expand_block(expansion, workspace.load(source, rows.count, row), wanted, block, 0, workspace);
    body(rows, block, worker);
  });
}

}  // namespace pvcore
