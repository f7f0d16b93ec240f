#include "linalg/cholesky.hpp"

#include <cmath>

#include "linalg/products.hpp"

namespace pvcore {
namespace {

// By halves, so that nearly all the work is in matrix products. With S = L L' and W = inv(L):
//   L21 = S21 W11',   W22 is the factor of S22 - L21 L21',   W21 = -W22 L21 W11.
// It overwrites S, and stops at a pivot that is not above `floor`.
bool factorise(MatRef s, MatRef w, double floor, const Execution& execution) {
  if (s.rows() == 1) {
    if (!(s(0, 0) > floor)) return false;
    w(0, 0) = 1 / std::sqrt(s(0, 0));
    return true;
  }
  const Index top = s.rows() / 2, bottom = s.rows() - top;
  MatRef w11 = w.topLeftCorner(top, top), w22 = w.bottomRightCorner(bottom, bottom);
  MatRef s22 = s.bottomRightCorner(bottom, bottom);
  if (!factorise(s.topLeftCorner(top, top), w11, floor, execution)) return false;
  const Mat l21 = multiply(Layout::kABt, s.bottomLeftCorner(bottom, top), w11, execution);
  s22 -= multiply_symmetric(Layout::kABt, l21, l21, execution);
  if (!factorise(s22, w22, floor, execution)) return false;
  w.bottomLeftCorner(bottom, top) =
      -multiply(Layout::kAB, w22, multiply(Layout::kAB, l21, w11, execution), execution);
  return true;
}

}  // namespace

std::optional<Mat> inverse_cholesky(const MatView& symmetric, double floor,
                                    const Execution& execution) {
  Mat s = symmetric, w = Mat::Zero(s.rows(), s.cols());
  if (!factorise(s, w, floor, execution)) return {};
  // |W|^2 is the sum of the eigenvalues' reciprocals, so it bounds the largest of those.
  if (!(w.squaredNorm() * floor < 1)) return {};
  return w;
}

}  // namespace pvcore
