#include "kernel/base_kernel.hpp"

#include "base/checks.hpp"
#include "base/loops.hpp"
#include "linalg/products.hpp"

namespace pvcore {
namespace {

void fill_rbf(double gamma, const MatView& a, const MatView& b, MatRef out) {
  if (a.rows() <= 2) {
    for (Index i = 0; i < a.rows(); ++i) {
      for (Index j = 0; j < b.rows(); ++j) {
        out(i, j) = squared_distance(a.row(i).data(), b.row(j).data(), a.cols());
      }
    }
  } else {
    // About a nearby point, so that a common offset does not cancel the digits away.
    const Mat near_a = a.rowwise() - b.row(0), near_b = b.rowwise() - b.row(0);
    gemm<double>(Layout::kABt, near_a, near_b, out, -2);
    out.colwise() += row_dots(near_a, near_a);
    out.rowwise() += row_dots(near_b, near_b).transpose();
  }
  for (Index i = 0; i < a.rows(); ++i) exp_of_negated(gamma, out.row(i).data(), b.rows());
}

void fill_chi2(double gamma, const MatView& a, const MatView& b, MatRef out) {
  require(a.minCoeff() >= 0 && b.minCoeff() >= 0,
          "kernel chi2 needs non-negative features, such as histograms, but a value is negative");
  for (Index j = 0; j < b.rows(); ++j) {
    for (Index i = 0; i < a.rows(); ++i) {
      out(i, j) = chi2_distance(a.row(i).data(), b.row(j).data(), a.cols());
    }
  }
  for (Index i = 0; i < a.rows(); ++i) exp_of_negated(gamma, out.row(i).data(), b.rows());
}

void fill_poly(const Kernel& kernel, const MatView& a, const MatView& b, MatRef out) {
  project_rows(a, b, out);
  out = out.unaryExpr([&](double product) {
    const double base = kernel.gamma * product + kernel.coef0;
    double power = base;
    for (int i = 1; i < kernel.degree; ++i) power *= base;
    return power;
  });
  require(out.cwiseAbs().maxCoeff() <= kMaxMagnitude * kMaxMagnitude,
          "kernel poly overflows: lower gamma or degree, or scale the features with Whitener");
}

}  // namespace

void check_kernel(const Kernel& kernel) {
  require(kernel.gamma > 0 && std::isfinite(kernel.gamma),
          "gamma must be positive and finite, not ", kernel.gamma);
  require(kernel.degree >= 1 && kernel.degree <= 64, "degree must be between 1 and 64, not ",
          kernel.degree);
  require_non_negative(kernel.coef0, "coef0");  // or the kernel is not semidefinite
}

void kernel_block(const Kernel& kernel, const MatView& a, const MatView& b, MatRef out) {
  if (out.size() == 0) return;
  switch (kernel.type) {
    case KernelType::kLinear:
      return project_rows(a, b, out);
    case KernelType::kRbf:
      return fill_rbf(kernel.gamma, a, b, out);
    case KernelType::kPoly:
      return fill_poly(kernel, a, b, out);
    case KernelType::kChi2:
      return fill_chi2(kernel.gamma, a, b, out);
  }
}

Mat kernel_matrix(const Kernel& kernel, const Mat& a, const Mat& b, const Execution& execution) {
  const bool symmetric = &a == &b;
  Mat out(a.rows(), b.rows());
  const Tiling tiles = Tiling::shared_out(a.rows(), b.rows(), a.cols(), symmetric, 256);
  parallel_for(tiles.count(), execution, [&](Index t, int) {
    const auto [rows, cols] = tiles[t];
    kernel_block(kernel, a.middleRows(rows.first, rows.count), b.middleRows(cols.first, cols.count),
                 out.block(rows.first, cols.first, rows.count, cols.count));
    if (symmetric) mirror<double>(tiles[t], out);
  });
  return out;
}

}  // namespace pvcore
