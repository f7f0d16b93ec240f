// Branch-free exp and log1p to double precision. Loops over libm's do not vectorise.
#pragma once

#include <cstdint>
#include <cstring>

#include "base/dispatch.hpp"

namespace pvcore {

/// e^x for x <= 0, as 2^k e^r with |r| <= ln(2) / 2. It is 0 below -200, so that no product of
/// results becomes a slow subnormal number.
PVCORE_INLINE double exp_non_positive(double x) {
  constexpr double kRound = 6755399441055744.0;  // adding 1.5 * 2^52 leaves k in the low bits
  const double clipped = x < -200 ? -200 : x;
  const double shifted = clipped * 1.4426950408889634 + kRound;
  const double k = shifted - kRound;
  const double r = (clipped - k * 0.6931471803691238) - k * 1.9082149292705877e-10;
  const double r2 = r * r, r4 = r2 * r2;
  const double low = (1 + r) + r2 * (1. / 2 + r * (1. / 6));
  const double middle = (1. / 24 + r * (1. / 120)) + r2 * (1. / 720 + r * (1. / 5040));
  const double high = (1. / 40320 + r * (1. / 362880)) + r2 * (1. / 3628800 + r * (1. / 39916800)) +
                      r4 * (1. / 479001600);
  std::uint64_t bits;
  std::memcpy(&bits, &shifted, sizeof bits);
  bits = (bits + 1023) << 52;
  double power;
  std::memcpy(&power, &bits, sizeof power);
  return x < -200 ? 0 : power * (low + r4 * (middle + r4 * high));
}

/// ln(1 + e) for 0 <= e <= 1, given z = e / (2 + e): it is 2 atanh(z), with z <= 1/3.
PVCORE_INLINE double log1p_from_ratio(double z) {
  const double s = z * z, s2 = s * s, s4 = s2 * s2;
  const double p0 = (1 + s * (1. / 3)) + s2 * (1. / 5 + s * (1. / 7));
  const double p1 = (1. / 9 + s * (1. / 11)) + s2 * (1. / 13 + s * (1. / 15));
  const double p2 = (1. / 17 + s * (1. / 19)) + s2 * (1. / 21 + s * (1. / 23));
  const double p3 = (1. / 25 + s * (1. / 27)) + s2 * (1. / 29 + s * (1. / 31));
  return 2 * z * (p0 + s4 * (p1 + s4 * (p2 + s4 * p3)));
}

}  // namespace pvcore
