// Exact search: short codes shortlist, with bounds on their errors, and double scores decide.
#pragma once

#include "gallery/search_index.hpp"
#include "pvcore/gallery.hpp"

namespace pvcore {

/// Whether a query, by its row, must not find this entry.
using Excluded = std::function<bool(Index query, const StoredRow& entry)>;

/// The best min(k, index.size()) entries for each query. The result's ids are their keys.
SearchResult best_entries(const SearchIndex& index, const Source& queries, Index k,
                          const Execution& execution, const Excluded& excluded = {});

/// The same, with the entries of `queries` under `keys` as the queries. Both have one encoder.
SearchResult best_neighbours(const SearchIndex& index, const SearchIndex& queries,
                             const std::vector<Index>& keys, Index k, const Execution& execution);

}  // namespace pvcore
