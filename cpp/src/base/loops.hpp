// Vectorised loops that several parts share.
#pragma once

#include "pvcore/matrix.hpp"

namespace pvcore {

double dot(const double* x, const double* y, Index n);
double squared_distance(const double* x, const double* y, Index n);
/// sum of (x - y)^2 / (x + y)
double chi2_distance(const double* x, const double* y, Index n);

/// y += scale * x
void add_scaled(double scale, const double* x, double* y, Index n);
void add_scaled(float scale, const float* x, float* y, Index n);

/// out = x - origin
void subtract(const double* x, const double* origin, double* out, Index n);
void subtract(const float* x, const double* origin, double* out, Index n);

/// y += scale * (x - origin)
void add_scaled_difference(double scale, const double* x, const double* origin, double* y, Index n);
void add_scaled_difference(double scale, const float* x, const double* origin, double* y, Index n);

/// out = min(x + offsets + shift, ceiling); out may be x.
void add_offsets(const double* x, const double* offsets, double shift, double ceiling, double* out,
                 Index n);
void add_offsets(const float* x, const double* offsets, double shift, double ceiling, double* out,
                 Index n);

/// False if any value is NaN or larger in magnitude than `limit`.
bool all_within(const double* x, Index n, double limit);
bool all_within(const float* x, Index n, float limit);

/// The first i at which x[i] + offsets[i] < bar is false, or n.
Index first_reaching(const float* x, const float* offsets, float bar, Index n);

/// x = exp(-scale * max(x, 0))
void exp_of_negated(double scale, double* x, Index n);

}  // namespace pvcore
