#include "support/oracle.hpp"

#include <cmath>

#include "support/fixtures.hpp"

namespace pvcore::testing {
namespace {

double inner(const Values& x, const Values& y) { return plain_kernel({}, x, y); }

Values against_rows(const Kernel& kernel, Samples rows, const Values& x) {
  Values out;
  for (Index i = 0; i < rows.rows(); ++i) {
    out.push_back(plain_kernel(kernel, values_of(rows.row(i)), x));
  }
  return out;
}

Values mapped(const Columns& step, const Values& x) {
  return {x.begin() + step.first, x.begin() + step.first + step.count};
}
Values mapped(const Centre& step, Values x) {
  for (std::size_t i = 0; i < x.size(); ++i) x[i] -= step.mean[i];
  return x;
}
Values mapped(const Projection& step, const Values& x) {
  return against_rows({}, step.components, x);
}
Values mapped(const UnitLength&, Values x) {
  const double norm = std::sqrt(inner(x, x));
  for (double& value : x) value = norm > 0 ? value / norm : 0;
  return x;
}
Values mapped(const KernelValues& step, const Values& x) {
  return against_rows(step.kernel, step.support, x);
}

double form_value(const Distance&, const Values& x, const Values& y) {
  const Values difference = mapped(Centre{y}, x);
  return -inner(difference, difference);
}
double form_value(const InnerProduct&, const Values& x, const Values& y) { return inner(x, y); }
double form_value(const Quadratic& form, const Values& x, const Values& y) {
  return inner(x, against_rows({}, form.a, x)) / 2 + inner(y, against_rows({}, form.a, y)) / 2 +
         inner(x, against_rows({}, form.b, y)) + inner(form.c, x) + inner(form.c, y);
}
double form_value(const SparseQuadratic& form, const Values& x, const Values& y) {
  double sum = inner(form.c, x) + inner(form.c, y);
  for (std::size_t i = 0; i < x.size(); ++i) sum += form.a[i] * (x[i] * x[i] + y[i] * y[i]) / 2;
  for (std::size_t k = 0; k < form.b_index.size(); ++k) {
    const auto [i, j] = form.b_index[k];
    sum += form.b_values[k] * (x[i] * y[j] + x[j] * y[i]);
  }
  return sum;
}

}  // namespace

double plain_kernel(const Kernel& kernel, const Values& x, const Values& y) {
  double product = 0, distance = 0, chi2 = 0;
  for (std::size_t i = 0; i < x.size(); ++i) {
    product += x[i] * y[i];
    distance += (x[i] - y[i]) * (x[i] - y[i]);
    if (x[i] + y[i] > 0) chi2 += (x[i] - y[i]) * (x[i] - y[i]) / (x[i] + y[i]);
  }
  if (kernel.type == KernelType::kLinear) return product;
  if (kernel.type == KernelType::kPoly) {
    return std::pow(kernel.gamma * product + kernel.coef0, kernel.degree);
  }
  return std::exp(-kernel.gamma * (kernel.type == KernelType::kRbf ? distance : chi2));
}

Values plain_map(const FeatureMap& map, Values x) {
  for (const Step& step : map) x = std::visit([&](const auto& s) { return mapped(s, x); }, step);
  return x;
}

double plain_score(const Model& model, Samples x, Samples y) {
  double score = model.bias();
  for (const Term& term : model.terms()) {
    const Values u = plain_map(term.map, values_of(x)), v = plain_map(term.map, values_of(y));
    score +=
        term.weight * std::visit([&](const auto& f) { return form_value(f, u, v); }, term.form);
  }
  return score;
}

double mismatch(const Values& actual, const Values& expected) {
  if (actual.size() != expected.size()) return NAN;
  double difference = 0, scale = 1e-300;
  for (std::size_t i = 0; i < actual.size(); ++i) {
    if (std::isnan(actual[i] - expected[i])) return NAN;
    difference = std::max(difference, std::abs(actual[i] - expected[i]));
    scale = std::max(scale, std::abs(expected[i]));
  }
  return difference / scale;
}

}  // namespace pvcore::testing
