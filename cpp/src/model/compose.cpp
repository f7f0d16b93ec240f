#include "linalg/products.hpp"
#include "model/validation.hpp"

namespace pvcore {
namespace {

// Where `map` ends in a projection P and any centring, appends Q by Q (P x - m) = (Q P) x - Q m.
// Does nothing, and returns false, if it does not end so or if Q P is larger than P and Q together.
bool merge_projection(FeatureMap& map, const Projection& outer, const Execution& execution) {
  auto centring = map.end();
  while (centring != map.begin() && std::holds_alternative<Centre>(centring[-1])) --centring;
  auto* inner = centring == map.begin() ? nullptr : std::get_if<Projection>(&centring[-1]);
  if (!inner) return false;

  const auto p = view(inner->components), q = view(outer.components);
  RowVec mean = RowVec::Zero(p.rows());
  for (auto step = centring; step != map.end(); ++step) {
    width_after(*step, p.rows());  // throws on a mismatch
    mean += view(std::get<Centre>(*step).mean);
  }
  width_after(outer, p.rows());
  if (q.rows() * p.cols() > p.size() + q.size()) return false;

  inner->components = to_matrix(multiply(Layout::kAB, q, p, execution));
  map.erase(centring, map.end());
  if (!mean.isZero(0)) map.push_back(Centre{to_vector(mean * q.transpose())});
  return true;
}

}  // namespace

FeatureMap compose(const FeatureMap& first, const FeatureMap& second, const Execution& execution) {
  FeatureMap map = first;
  for (const Step& step : second) {
    const auto* projection = std::get_if<Projection>(&step);
    if (!projection || !merge_projection(map, *projection, execution)) map.push_back(step);
  }
  return map;
}

}  // namespace pvcore
