// A query is [left, self + bias, 1] and a gallery sample [z, 1, self]. Both are expanded about the
// model's own centre, so a sample's vector does not depend on the others in its batch.
#include "base/checks.hpp"
#include "model/expansion.hpp"
#include "pvcore/scoring.hpp"

namespace pvcore {

Index embedding_width(const Model& model) { return Expansion(model).width() + 2; }

template <class T>
void embed(const Model& model, Samples samples, Side side, Span<T> out,
           const Execution& execution) {
  const Source source{samples, "X"};
  source.require_width(model.n_features());
  const Expansion expansion(model);
  const Index n = samples.rows(), width = expansion.width();
  check_output(out.size(), n, width + 2);

  const RowVec centre;
  const bool query = side == Side::kQuery;
  const Wanted wanted{query, &centre};
  struct Worker {
    Workspace workspace;
    PairForm block;
  };
  std::vector<Worker> workers(thread_count(execution));
  parallel_blocks(n, expansion.cost().block_rows(n), execution, [&](Range rows, int w) {
    auto& [workspace, block] = workers[w];
    resize(expansion, rows.count, wanted, block);
    const MatMap loaded = workspace.load(source, rows.count, rows_from(rows.first));
    expand_block(expansion, loaded, wanted, block, 0, workspace);
    if (query) block.self.array() += expansion.bias();

    Eigen::Map<Dense<T>> vectors(&out[rows.first * (width + 2)], rows.count, width + 2);
    vectors.leftCols(width) = (query ? block.left : block.right).template cast<T>();
    vectors.col(query ? width : width + 1) = block.self.template cast<T>();
    vectors.col(query ? width + 1 : width).setOnes();
    require(all_within(vectors.data(), vectors.size(), std::numeric_limits<T>::max()),
            "these samples' vectors overflow float32: ask for float64, or scale the features");
  });
}

template void embed(const Model&, Samples, Side, Span<float>, const Execution&);
template void embed(const Model&, Samples, Side, Span<double>, const Execution&);

}  // namespace pvcore
