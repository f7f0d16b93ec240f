#include "model/validation.hpp"

#include <cmath>

#include "base/checks.hpp"
#include "base/loops.hpp"
#include "kernel/base_kernel.hpp"

namespace pvcore {
namespace {

constexpr double kMaxParameter = 1e100;
constexpr double kMaxWeight = 1e50;

void require_takes(Index expected, Index width, const char* part) {
  require(expected == width, part, " takes ", expected, " features, but is given ", width);
}

Index step_width(const Columns& step, Index width) {
  require(step.first >= 0 && step.count > 0 && step.count <= width - step.first, "cannot take ",
          step.count, " columns from column ", step.first, " of ", width, " features");
  return step.count;
}
Index step_width(const Centre& step, Index width) {
  require_takes(length(step.mean), width, "the centring");
  return width;
}
Index step_width(const Projection& step, Index width) {
  require_takes(step.components.cols(), width, "the projection");
  require(width > 0 || step.components.rows() == 0, "the projection is given no features");
  return step.components.rows();
}
Index step_width(const UnitLength&, Index width) { return width; }
Index step_width(const KernelValues& step, Index width) {
  require_takes(step.support.cols(), width, "the kernel");
  require(width > 0, "the kernel is given no features");
  require(step.kernel.type >= KernelType::kLinear && step.kernel.type <= KernelType::kChi2,
          "the kernel's type is unknown");
  check_kernel(step.kernel);
  return step.support.rows();
}

void require_finite(const double* values, Index size, const char* part) {
  require(all_within(values, size, kMaxParameter), "the model's ", part,
          " has NaN, infinity or a value beyond 1e100");
}
void require_finite(const std::vector<double>& values, const char* part) {
  require_finite(values.data(), length(values), part);
}
void require_finite(const Matrix& values, const char* part) {
  require_finite(values.data(), values.rows() * values.cols(), part);
}

void check_weight(double weight) {
  require(std::abs(weight) <= kMaxWeight, "a weight must be finite and at most 1e50, not ", weight);
}

void check_vector(const std::vector<double>& values, Index size, const char* part) {
  require(length(values) == size, "the model's ", part, " has ", length(values),
          " values, but needs ", size);
  require_finite(values, part);
}

void check_symmetric(const Matrix& matrix, Index width, const char* part) {
  require(matrix.rows() == width && matrix.cols() == width, "the model's ", part, " has shape (",
          matrix.rows(), ", ", matrix.cols(), "), but is given ", width, " features");
  require_finite(matrix, part);
  const auto values = view(matrix);
  require((values - values.transpose()).norm() <= 1e-6 * values.norm(), "the model's ", part,
          " is not symmetric");
}

void check_step_values(const Step& step) {
  if (const auto* centre = std::get_if<Centre>(&step)) {
    require_finite(centre->mean, "mean");
  } else if (const auto* projection = std::get_if<Projection>(&step)) {
    require_finite(projection->components, "projection");
  } else if (const auto* kernel = std::get_if<KernelValues>(&step)) {
    require_finite(kernel->support, "support");
  }
}

void check_form(const Form& form, Index width) {
  if (const auto* dense = std::get_if<Quadratic>(&form)) {
    check_symmetric(dense->a, width, "A");
    check_symmetric(dense->b, width, "B");
    check_vector(dense->c, width, "c");
  } else if (const auto* sparse = std::get_if<SparseQuadratic>(&form)) {
    check_vector(sparse->a, width, "A");
    check_vector(sparse->b_values, length(sparse->b_index), "B");
    check_vector(sparse->c, width, "c");
    for (const auto [i, j] : sparse->b_index) {
      require(i >= 0 && i < width && j >= 0 && j < width, "the model's B has an entry at (", i,
              ", ", j, "), but is given ", width, " features");
    }
  }
}

}  // namespace

Index width_after(const Step& step, Index width) {
  return std::visit([&](const auto& part) { return step_width(part, width); }, step);
}

Index output_width(const FeatureMap& map, Index width) {
  require(width >= 0, "there cannot be ", width, " features");
  for (const Step& step : map) width = width_after(step, width);
  return width;
}

void check_term(const Term& term, Index n_features) {
  check_weight(term.weight);
  const Index width = output_width(term.map, n_features);
  for (const Step& step : term.map) check_step_values(step);
  check_form(term.form, width);
}

void check_term(const NormalisedTerm& term, Index n_features) {
  check_weight(term.weight);
  require(term.normaliser != nullptr, "a normalised term is empty: cohort_normalised makes them");
  require_takes(term.model().n_features(), n_features, "the normalised model");
}

}  // namespace pvcore
