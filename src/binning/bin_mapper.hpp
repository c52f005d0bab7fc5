#pragma once

#include "binning/value_range.hpp"
#include "data/dataset.hpp"

#include <array>
#include <span>

namespace clearwood {

using BinMinMax = std::array<ValueRange, 256>;

/// Draws `sample_count` of `row_count` rows by the golden-ratio sequence, which is evenly spaced but does not alias
/// with periodic data.
[[nodiscard]] Samples sample_rows_evenly(std::size_t row_count, std::size_t sample_count);

/// A monotonic map from a column's values to bin indices, fitted to a sample of rows. A frequent value gets its own
/// bin, and so does every value of a low-cardinality column.
class BinMapper {
public:
    BinMapper() = default;
    BinMapper(const Column& column, std::span<const Sample> samples);

    /// Returns the number of samples to fit to, for a table of `row_count` rows.
    [[nodiscard]] static std::size_t get_sample_size(std::size_t row_count) {
        return std::min(row_count, std::clamp<std::size_t>(row_count / 32, 512, 4096));
    }

    [[nodiscard]] std::size_t bin_count() const { return bin_count_; }
    /// Fills `bin_indices` for the rows from `first_row` on, and updates `bin_min_max`. A missing value gets the index
    /// `bin_count()`.
    void compute_bin_indices(const Column& column, std::size_t first_row, std::span<std::uint8_t> bin_indices,
                             BinMinMax& bin_min_max) const;

    /// The values that are mapped at a time.
    using ValueTile = std::array<double, 256>;

    /// A two-level search table. A value's key is `float(value - center)`, and its bin is the number of edges that are
    /// at most the key. Unused edges are NaN.
    struct Edges {
        alignas(64) std::array<float, 15> coarse{};  ///< The last edge of each block of 16 in `fine`.
        alignas(64) std::array<float, 256> fine{};
        double center = 0;
    };

private:
    Edges edges_;
    std::size_t bin_count_ = 0;
    bool has_bin_per_level_ = false;
};

}  // namespace clearwood
