#pragma once

#include "model/tree_predictor.hpp"
#include "search/search_input.hpp"

namespace clearwood {

/// The input values of some rows.
struct ValueColumns {
    std::vector<std::vector<double>> columns;
    std::size_t row_count = 0;
};

/// Copies each cell from the sample of `input` with the index `source_rows[column][row]`.
[[nodiscard]] ValueColumns gather_values(const SearchInput& input,
                                         std::span<const std::vector<std::uint32_t>> source_rows,
                                         std::size_t row_count);

/// Returns the leaf of each row.
[[nodiscard]] std::vector<std::int32_t> find_leaves(const TreePredictor& predictor, const ValueColumns& values);

/// Unlabelled rows near the training rows. Each is a copy of a training row, its *base*, in which some cells come from
/// the base's nearest neighbours (MUNGE: Buciluă, Caruana and Niculescu-Mizil, 2006).
struct SyntheticRows {
    explicit SyntheticRows(const SearchInput& input);

    [[nodiscard]] std::size_t size() const { return base_rows.size(); }

    std::vector<std::uint32_t> base_rows;                 ///< Indices in `SearchInput::samples`.
    std::vector<std::vector<std::uint32_t>> source_rows;  ///< By column: the index from which each cell is copied.
    ValueColumns values;
};

}  // namespace clearwood
