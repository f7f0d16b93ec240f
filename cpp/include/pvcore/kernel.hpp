// LADF's kernel between pairs of samples.
#pragma once

#include "pvcore/execution.hpp"
#include "pvcore/matrix.hpp"

namespace pvcore {

enum class KernelType {
  kLinear,  ///< x.y
  kRbf,     ///< exp(-gamma |x - y|^2)
  kPoly,    ///< (gamma x.y + coef0)^degree
  kChi2,    ///< exp(-gamma sum (x - y)^2 / (x + y)), for non-negative features
};

/// A base kernel between samples.
struct Kernel {
  KernelType type = KernelType::kLinear;
  double gamma = 1;
  int degree = 3;
  double coef0 = 1;
};

/// K_ij = ((s_i.s_j)^2 + (t_i.t_j)^2) / 8 + s_i.s_j, with s = x + y and t = x - y taken in the base
/// kernel's space. Fills `out` row by row; T is float or double. One triangle is computed when
/// `rows` and `cols` are the same object.
template <class T>
void pair_gram(const Pairs& rows, const Pairs& cols, const Kernel& kernel, Span<T> out,
               const Execution& execution = {});

}  // namespace pvcore
