// A query is [left, (self + bias) / k, 1 / k] and a gallery sample [z, k, k self]. Both are encoded
// about the model's own centre, so a sample's vector does not depend on the others in its batch.
#include "base/checks.hpp"
#include "model/batches.hpp"
#include "pvcore/scoring.hpp"

namespace pvcore {
namespace {

// k. An index groups the gallery's vectors by direction, which the two last columns would otherwise
// decide. A power of two costs no digits.
constexpr double kExtraColumnScale = 1.0 / 16;

}  // namespace

Index embedding_width(const Model& model) { return Encoder(model).width() + 2; }

template <class T>
void embed(const Model& model, Samples samples, Side side, Span<T> out,
           const Execution& execution) {
  const Source source{samples, "X"};
  source.require_width(model.n_features());
  const Encoder encoder(model);
  const Index n = samples.rows(), width = encoder.width();
  check_output(out.size(), n, width + 2);

  const RowVec centre;
  const bool query = side == Side::kQuery;
  const double bias = query ? encoder.bias() : 0;
  const double scale = query ? 1 / kExtraColumnScale : kExtraColumnScale;
  const auto store = [&](Range rows, const PairForm& block, int) {
    Eigen::Map<Dense<T>> vectors(&out[rows.first * (width + 2)], rows.count, width + 2);
    vectors.leftCols(width) = (query ? block.left : block.right).template cast<T>();
    vectors.col(query ? width : width + 1) =
        (scale * (block.self.array() + bias)).template cast<T>();
    vectors.col(query ? width + 1 : width).setConstant(static_cast<T>(scale));
    require(all_within(vectors.data(), vectors.size(), std::numeric_limits<T>::max()),
            "these samples' vectors overflow float32: ask for float64, or scale the features");
  };
  const Blocks blocks(n, encoder.cost().block_rows(n));
  for_each_block(encoder, source, blocks, rows_from(0), {query, &centre}, execution, store);
}

template void embed(const Model&, Samples, Side, Span<float>, const Execution&);
template void embed(const Model&, Samples, Side, Span<double>, const Execution&);

}  // namespace pvcore
