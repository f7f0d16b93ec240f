#include "model/encoder.hpp"

#include "model/normaliser.hpp"

namespace pvcore {
namespace {

// With features below kMaxFeature, no score can overflow.
constexpr double kMaxLeft = 1e175;
constexpr double kMaxSelf = 1e300;

}  // namespace

Encoder::Encoder(const Model& model)
    : n_features_(model.n_features()), bias_(model.bias()), ceiling_(model.bias()) {
  for (const Term& term : model.terms()) add(summand_of(term, n_features_), term.weight);
  for (const NormalisedTerm& term : model.normalised_terms()) add(term.normaliser, term.weight);
}

void Encoder::add(std::shared_ptr<const Summand> summand, double weight) {
  const Coupling coupling = summand->coupling();
  const MapCost cost = summand->cost();
  const Index count = summand->width();
  parts_.push_back({std::move(summand), coupling, weight, width_, count});
  width_ += count;
  cost_.operations += cost.operations;
  cost_.widest = std::max({cost_.widest, cost.widest, width_});
  needs_origin_ |= coupling == Coupling::kDistance;
  reads_left_ |= coupling == Coupling::kGeneral;
  if (coupling != Coupling::kDistance || weight < 0) ceiling_ = kInfinity;
}

void Encoder::resize(PairForm& out, Index count, Encoding encoding) const {
  const bool left = encoding.left && (encoding.origin || reads_left_);
  out.left.resize(left ? count : 0, width_);
  out.right.resize(count, width_);
  out.self.resize(count);
}

void Encoder::encode(const MatView& samples, Encoding encoding, PairForm& out, Index first,
                     Workspace& workspace) const {
  const Index count = samples.rows();
  auto z = out.right.middleRows(first, count);
  double* self = out.self.data() + first;
  map(samples, z, workspace);
  fill_self(z, self, workspace);
  if (encoding.left && reads_left_) fill_general_left(z, out.left.middleRows(first, count));
  if (!encoding.origin) return;
  move_entries(*encoding.origin, z, self);
  if (encoding.left) fill_plain_left(z, out.left.middleRows(first, count));
}

void Encoder::map(const MatView& samples, MatRef z, Workspace& workspace) const {
  for (const Part& part : parts_) {
    part.summand->map(samples, z.middleCols(part.first, part.count), workspace);
  }
}

void Encoder::fill_self(const MatView& z, double* self, Workspace& workspace) const {
  std::fill_n(self, z.rows(), 0.0);
  for (const auto& [summand, coupling, weight, first, count] : parts_) {
    if (coupling != Coupling::kGeneral) continue;
    summand->add_self(z.middleCols(first, count), weight, self, workspace);
  }
  require_no_overflow(MatMap(self, 1, z.rows()), kMaxSelf);
}

void Encoder::fill_left(const MatView& z, MatRef left) const {
  fill_general_left(z, left);
  fill_plain_left(z, left);
}

void Encoder::fill_general_left(const MatView& z, MatRef left) const {
  for (const auto& [summand, coupling, weight, first, count] : parts_) {
    if (coupling != Coupling::kGeneral) continue;
    auto out = left.middleCols(first, count);
    summand->fill_left(z.middleCols(first, count), out);
    if (weight != 1) out *= weight;
    require_no_overflow(out, kMaxLeft);
  }
}

void Encoder::fill_plain_left(const MatView& moved_z, MatRef left) const {
  for (const auto& [summand, coupling, weight, first, count] : parts_) {
    if (coupling == Coupling::kGeneral) continue;
    const double scale = coupling == Coupling::kDistance ? 2 * weight : weight;
    left.middleCols(first, count) = scale * moved_z.middleCols(first, count);
  }
}

double Encoder::score(Query x, Entry y) const {
  double cross = 0;
  for (const auto& [summand, coupling, weight, first, count] : parts_) {
    if (coupling == Coupling::kDistance) {
      cross -= weight * squared_distance(x.z + first, y.z + first, count);
    } else if (coupling == Coupling::kInnerProduct) {
      cross += weight * dot(x.z + first, y.z + first, count);
    } else {
      cross += dot(x.left + first, y.z + first, count);
    }
  }
  return bias_ + (x.self + y.self) + cross;
}

// -|x - y|^2 = -|x - o|^2 - |y - o|^2 + 2 (x - o).(y - o)
void Encoder::move_entries(const RowVec& origin, MatRef z, double* self) const {
  for (const auto& [summand, coupling, weight, first, count] : parts_) {
    if (coupling != Coupling::kDistance) continue;
    for (Index i = 0; i < z.rows(); ++i) {
      double* row = z.row(i).data() + first;
      if (origin.size() > 0) add_scaled(-1.0, origin.data() + first, row, count);
      self[i] -= weight * dot(row, row, count);
    }
  }
}

double Encoder::move_query(const RowVec& origin, Query query, double* left) const {
  for (const auto& [summand, coupling, weight, first, count] : parts_) {
    const double* values = coupling == Coupling::kGeneral ? query.left : query.z;
    std::copy_n(values + first, count, left + first);
  }
  MatMap row(left, 1, width_);
  double constant = query.self + bias_;
  move_entries(origin, row, &constant);
  fill_plain_left(row, row);
  return constant;
}

}  // namespace pvcore
