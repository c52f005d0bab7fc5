#pragma once

#include "core/parallel.hpp"
#include "search/search_input.hpp"

namespace clearwood {

/// Finds a training row's nearest neighbours in a *pool* of evenly spaced training rows. The distance is the sum of the
/// columns' differences in rank, from 0 to 1. Two different levels are 0.5 apart, and a missing number ranks 0.25 below
/// the others. Rows are indices in `SearchInput::samples`.
class NeighbourIndex {
public:
    /// `input` must outlive this object.
    explicit NeighbourIndex(const SearchInput& input);

    /// Returns the `count` nearest rows other than `row`, or `row` if there is no other. A numeric target's difference
    /// adds to the distance, so that a mixture of neighbours rarely straddles a step in it. The class does not, because
    /// mixtures of two classes locate their boundary.
    [[nodiscard]] std::vector<std::uint32_t> find_neighbours(std::uint32_t row, std::size_t count) const;

    /// Returns the fraction by which a training row is nearer to its neighbours than a row of independently drawn cells
    /// is to its own. It is about 0 if the columns are independent, and near 1 if they determine each other.
    [[nodiscard]] double estimate_column_dependence(SearchRandom random) const;

private:
    using RankGroup [[gnu::vector_size(16)]] = std::int16_t;
    static constexpr std::size_t ranks_per_group = 8;

    /// Returns the distances to the pool from a row whose cell in each column is that of row `get_source()`.
    [[nodiscard]] std::vector<std::int16_t> compute_distances(FunctionRef<std::size_t()> get_source) const;

    const SearchInput& input_;
    std::vector<std::vector<std::int16_t>> ranks_;  ///< By column and row.
    std::vector<std::uint32_t> pool_;
    std::vector<std::vector<RankGroup>> pool_ranks_;
    std::vector<std::int16_t> mismatch_distances_;  ///< By column; 0 if it is ordered.
};

}  // namespace clearwood
