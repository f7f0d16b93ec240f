#include "choice/feature_table.hpp"

#include "base/checks.hpp"
#include "base/parallel.hpp"
#include "model/score_matrix.hpp"
#include "pvcore/scoring.hpp"

namespace pvcore {

Mat gather(Samples samples, Span<const Index> rows, Columns columns) {
  Mat table(rows.size(), columns.count);
  for (Index i = 0; i < rows.size(); ++i) {
    const Index start = rows[i] * samples.cols() + columns.first;
    if (samples.floats()) std::copy_n(samples.floats() + start, columns.count, &table(i, 0));
    if (samples.doubles()) std::copy_n(samples.doubles() + start, columns.count, &table(i, 0));
  }
  return table;
}

FeatureTable::FeatureTable(Samples samples, const std::vector<Index>& rows, const FeatureMap& map,
                           const Execution& execution) {
  constexpr Index kChunkRows = 512;  // Their doubles stay in the cache.
  const auto centres = [](const Step& step) { return std::holds_alternative<Centre>(step); };
  const bool is_single = samples.floats() || std::any_of(map.begin(), map.end(), centres);
  const Index width = output_width(map, samples.cols());
  is_single ? floats_.resize(length(rows), width) : doubles_.resize(length(rows), width);
  // A band of a wide descriptor is a small part of each row, so only that part is read.
  const Columns* band = map.empty() ? nullptr : std::get_if<Columns>(&map[0]);
  const FeatureMap after_band = band ? FeatureMap(map.begin() + 1, map.end()) : FeatureMap();
  const FeatureMap& steps = band ? after_band : map;
  parallel_blocks(length(rows), kChunkRows, execution, [&](Range range, int) {
    const Mat chunk = gather(samples, {rows.data() + range.first, range.count},
                             band ? *band : Columns{0, samples.cols()});
    Mat mapped(steps.empty() ? 0 : range.count, width);
    const Execution own = range.count == length(rows) ? execution : serial();
    if (!steps.empty()) transform(steps, chunk, {mapped.data(), mapped.size()}, own);
    const Mat& result = steps.empty() ? chunk : mapped;
    if (is_single) floats_.middleRows(range.first, range.count) = result.cast<float>();
    if (!is_single) doubles_.middleRows(range.first, range.count) = result;
  });
}

Dataset over_table(Samples table, const PairSet& pairs) {
  if (!pairs.is_listed()) return {table, all_pairs(pairs.identities(), pairs.cameras())};
  PairList list(pairs);
  for (Index key = 0; key < pairs.size(); ++key) list.index[key] = pairs.pair(key);
  return {table, listed_pairs(list.index, list.same)};
}

std::vector<double> scores_of(const Model& model, Samples table, const PairSample& sample,
                              const Execution& execution) {
  // With more than one in this many of all the pairs, one matrix product is quicker.
  constexpr Index kDense = 20;
  const Index n = table.rows();
  if (kDense * length(sample.index) < n * n) {
    return pair_scores(model, {table, sample.index}, execution);
  }
  const Mat matrix = upper_scores(model, table, execution);
  std::vector<double> scores;
  scores.reserve(sample.index.size());
  for (const auto [i, j] : sample.index) scores.push_back(matrix(std::min(i, j), std::max(i, j)));
  return scores;
}

std::vector<double> scores_of(const Model& model, const Crowd& crowd, const PairSample& sample,
                              const Execution& execution) {
  const std::vector<Index> rows = at_places(crowd.pairs().rows(), sample.positions);
  return scores_of(model, FeatureTable(crowd.data.samples(), rows, {}, execution), sample,
                   execution);
}

}  // namespace pvcore
