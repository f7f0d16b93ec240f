// The parts of a model: a feature map, then a quadratic form h(x) + h(y) + x'By.
#pragma once

#include <variant>
#include <vector>

#include "pvcore/execution.hpp"
#include "pvcore/kernel.hpp"
#include "pvcore/matrix.hpp"

namespace pvcore {

/// Keeps `count` adjacent features.
struct Columns {
  Index first;
  Index count;
};
/// x - mean
struct Centre {
  std::vector<double> mean;
};
/// components * x
struct Projection {
  Matrix components;
};
/// x / |x|; zero stays zero.
struct UnitLength {};
/// The kernel's value against each support sample.
struct KernelValues {
  Kernel kernel;
  Matrix support;
};

/// One stage of a feature map.
using Step = std::variant<Columns, Centre, Projection, UnitLength, KernelValues>;
/// Steps, applied in order. With none, the features stay as they are.
using FeatureMap = std::vector<Step>;

/// -|x - y|^2
struct Distance {};
/// x.y
struct InnerProduct {};
/// x'Ax/2 + y'Ay/2 + x'By + c'(x + y), with A and B symmetric.
struct Quadratic {
  Matrix a;
  Matrix b;
  std::vector<double> c;
};
/// The same with A diagonal, and B the sum of value * (e_first e_second' + e_second e_first').
struct SparseQuadratic {
  std::vector<double> a;
  std::vector<IndexPair> b_index;
  std::vector<double> b_values;
  std::vector<double> c;
};

/// How two mapped samples are scored.
using Form = std::variant<Distance, InnerProduct, Quadratic, SparseQuadratic>;

/// weight * form(map(x), map(y))
struct Term {
  FeatureMap map;
  Form form;
  double weight = 1;
};

/// The number of features that `map` makes of `width`. Throws if its steps do not fit together.
Index output_width(const FeatureMap& map, Index width);

/// Applies `map` to each sample, and fills `out` row by row.
void transform(const FeatureMap& map, Samples samples, Span<double> out,
               const Execution& execution = {});

/// `first`, then `second`, with projections merged where only centring lies between them.
FeatureMap compose(const FeatureMap& first, const FeatureMap& second,
                   const Execution& execution = {});

}  // namespace pvcore
