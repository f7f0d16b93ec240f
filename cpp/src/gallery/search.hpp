// Exact search: float products shortlist, and double scores decide.
#pragma once

#include "gallery/search_index.hpp"
#include "pvcore/gallery.hpp"

namespace pvcore {

/// The best min(k, index.size()) entries for each query. The result's ids are their keys.
SearchResult best_entries(const SearchIndex& index, const Source& queries, Index k,
                          const Execution& execution);

}  // namespace pvcore
