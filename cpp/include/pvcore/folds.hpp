// Folds that keep each person on one side. Every fit that holds people out deals them here.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "pvcore/matrix.hpp"

namespace pvcore {

/// The fold of each sample. The folds' numbers of people differ by one at most. A seed shuffles the
/// people; without one, those with most samples are dealt first.
std::vector<Index> sample_folds(Span<const Index> identities, Index n_folds,
                                std::optional<std::uint32_t> seed = {});

/// The two samples of each pair, numbered from 0 so that equal rows are one.
std::vector<IndexPair> sample_ends(const Pairs& pairs);

/// Those ends, numbered so that samples which a chain of same pairs joins are one person.
std::vector<IndexPair> person_ends(Span<const IndexPair> samples, Span<const std::uint8_t> same);

/// The folds of the two people in each listed pair, such that few pairs straddle two folds and
/// every fold holds whole pairs of each class; empty if the people are too few. They are numbered
/// from 0.
std::vector<IndexPair> pair_folds(Span<const IndexPair> people, Span<const std::uint8_t> same,
                                  Index n_folds, std::optional<std::uint32_t> seed = {});

}  // namespace pvcore
