#include "verifier/origins.hpp"

#include "base/checks.hpp"

namespace pvcore {

FeatureMap principal_axes(Samples table, std::optional<Index> count, const Execution& execution) {
  const Dataset unlabelled(table, all_pairs(first_numbers(table.rows()), {}));
  return fit_whitener(unlabelled, {count, Whitening::kNone, 0, false}, execution);
}

std::vector<ColumnGroup> descriptors_or_all(const std::vector<ColumnGroup>& given, Index width) {
  for (const ColumnGroup& one : given) output_width({one.columns}, width);  // throws if they misfit
  return given.empty() ? std::vector<ColumnGroup>{{"", {0, width}}} : given;
}

OriginPtr as_they_are(const ColumnGroup& descriptor, Index width) {
  const auto [first, count] = descriptor.columns;
  const FeatureMap map = count == width ? FeatureMap() : FeatureMap{Columns{first, count}};
  return std::make_shared<FeatureOrigin>(FeatureOrigin{descriptor.name, map, count});
}

OriginPtr projected(const ColumnGroup& descriptor, const Crowd& crowd, std::optional<Index> count,
                    const RowVec& units, const Execution& execution) {
  constexpr Index kSamples = 7000;  // Several times the components, which is enough to find them.
  std::vector<Index> rows = shuffled(crowd.pairs().rows(), 0);
  rows.resize(std::min(length(rows), kSamples));
  Mat table = gather(crowd.data.samples(), rows, descriptor.columns);
  const RowVec divisors = units.size() ? units : RowVec::Ones(table.cols());
  if (units.size()) table.array().rowwise() /= units.array();
  const FeatureMap pca = principal_axes(table, count, execution);
  const auto mean = view(std::get<Centre>(pca[0]).mean);
  const double peak = (table.rowwise() - mean).cwiseAbs().maxCoeff();  // Keeps floats in range.
  const Mat components = view(std::get<Projection>(pca[1]).components) *
                         (divisors * (peak > 0 ? peak : 1)).cwiseInverse().asDiagonal();
  const FeatureMap map{descriptor.columns, Centre{to_vector(mean.cwiseProduct(divisors))},
                       Projection{to_matrix(components)}};
  return std::make_shared<FeatureOrigin>(FeatureOrigin{descriptor.name, map, components.rows()});
}

RowVec uneven_units(const ColumnGroup& descriptor, const Crowd& crowd) {
  constexpr double kUneven = 10;  // Spreads that differ by this factor may be in different units.
  const Samples samples = crowd.data.samples();
  const auto [first, count] = descriptor.columns;
  RowVec row(samples.cols()), sums = RowVec::Zero(count), squares = sums;
  samples.copy_row(crowd.pairs().rows()[0], row.data());
  const RowVec start = row.segment(first, count);
  for (const Index i : crowd.pairs().rows()) {
    samples.copy_row(i, row.data());
    sums += row.segment(first, count) - start;
    squares += (row.segment(first, count) - start).cwiseAbs2();
  }
  const auto n = static_cast<double>(crowd.n_samples());
  std::vector<double> spreads =
      to_vector((squares / n - (sums / n).cwiseAbs2()).cwiseMax(0).cwiseSqrt());
  const double largest = view(spreads).maxCoeff();
  std::replace(spreads.begin(), spreads.end(), 0.0, largest);
  const RowVec units = view(spreads);
  std::sort(spreads.begin(), spreads.end());
  // The lower quartile, since some of a network's columns are dead.
  return largest > kUneven * spreads[(count - 1) / 4] ? units : RowVec();
}

}  // namespace pvcore
