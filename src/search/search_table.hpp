#pragma once

// The search stores each cell as a one-byte *code*. A histogram has a range of *slots* for each column. A row is added
// to the slot with the index of its code, and the slots are then accumulated so that each holds the sums of the left
// child of one candidate split. That is linear, so histograms can still be subtracted.

#include "search/search_input.hpp"

#include <bitset>

namespace clearwood {

using CodeSet = std::bitset<256>;

struct SearchColumn {
    enum class Layout : std::uint8_t {
        /// The code is a bin, or `bin_count` for a missing value. Slot s < `bin_count` sends bins 0 to s left, and slot
        /// `bin_count` + 1 + s sends the missing values with them.
        ordered,
        /// Each of a few levels has a bit as its code, except that the last has 0. A slot is a subset of the bits.
        subsets,
        /// The code is the rank of a level by frequency. A slot holds the sums of one level.
        levels
    };

    [[nodiscard]] bool is_constant() const {
        return bin_count + (layout == Layout::ordered && missing_code ? 1 : 0) < 2;
    }
    /// Returns the codes that the split of `slot` sends left. The layout must not be `levels`.
    [[nodiscard]] CodeSet get_left_codes(std::size_t slot) const;

    Layout layout = Layout::ordered;
    std::size_t bin_count = 0;  ///< For a categorical column, it includes the missing value.
    std::size_t first_slot = 0;
    std::size_t slot_count = 0;  ///< Padded to a multiple of 4.
    std::optional<std::uint8_t> missing_code{};
    std::vector<double> min_values{};  ///< By bin of an ordered column, as is `max_values`.
    std::vector<double> max_values{};
    std::vector<std::uint8_t> codes{};  ///< By row.
};

/// A binary split of the codes of one column.
struct CodeSplit {
    std::uint32_t column = 0;
    std::uint32_t slot = 0;  ///< Relative to the column; 0 in the layout `levels`.
    CodeSet left_codes{};

    /// Returns a hash of the condition of one branch.
    [[nodiscard]] std::uint64_t hash_branch(std::size_t branch) const;
    bool operator==(const CodeSplit&) const = default;
};

/// The codes of the rows of a `SearchInput`, followed by those of any synthetic rows.
class SearchTable {
public:
    /// A numeric column's thresholds are quantiles, and those that a greedy tree of exact splits uses.
    SearchTable(const SearchInput& input, const Monitor& monitor);

    /// Appends synthetic rows. `source_rows[column][index]` is the row from which a cell is copied.
    void append_rows(std::span<const std::vector<std::uint32_t>> source_rows);

    [[nodiscard]] std::span<const SearchColumn> get_columns() const { return columns_; }
    [[nodiscard]] std::size_t get_slot_count() const { return slot_count_; }
    /// Returns the first slot of each column in `get_row_codes`.
    [[nodiscard]] std::span<const std::uint32_t> get_row_code_offsets() const { return row_code_offsets_; }
    /// Returns the codes of the columns that are not constant. The others have no split, and so need no sums.
    [[nodiscard]] const std::uint8_t* get_row_codes(std::size_t row) const {
        return row_major_codes_.data() + row * row_code_offsets_.size();
    }

    /// Returns 0 if `split` sends `row` left, and 1 otherwise.
    [[nodiscard]] std::size_t find_branch(const CodeSplit& split, std::size_t row) const {
        return split.left_codes[columns_[split.column].codes[row]] ? 0 : 1;
    }
    /// Moves the rows that `split` sends left to the front, keeping their order on each side, and returns their count.
    std::size_t partition_rows(const CodeSplit& split, std::span<std::uint32_t> rows,
                               UninitializedVector<std::uint32_t>& scratch) const;

    struct DecodedTest {
        Test test;
        bool swaps_branches;  ///< Whether branch 0 of `test` is the right side of the code split.
    };
    /// Converts `split` to a test of values. `rows` are those of its node.
    [[nodiscard]] DecodedTest decode_split(const CodeSplit& split, std::span<const std::uint32_t> rows) const;

private:
    void transpose_codes(std::size_t first_row);

    const SearchInput& input_;
    std::vector<SearchColumn> columns_;
    std::size_t slot_count_ = 0;
    std::vector<std::uint32_t> row_code_offsets_;
    UninitializedVector<std::uint8_t> row_major_codes_;
};

}  // namespace clearwood
