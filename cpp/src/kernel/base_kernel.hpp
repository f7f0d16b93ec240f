// Kernels between samples.
#pragma once

#include "linalg/dense.hpp"
#include "pvcore/kernel.hpp"

namespace pvcore {

void check_kernel(const Kernel& kernel);

/// out_ij = k(a_i, b_j), on one thread. It allocates nothing for up to two rows of `a`.
void kernel_block(const Kernel& kernel, const MatView& a, const MatView& b, MatRef out);

/// The same in parallel; one triangle is computed when `a` and `b` are the same object.
Mat kernel_matrix(const Kernel& kernel, const Mat& a, const Mat& b, const Execution& execution);

}  // namespace pvcore
