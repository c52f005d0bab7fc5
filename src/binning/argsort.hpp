#pragma once

#include "data/dataset.hpp"

#include <span>

namespace clearwood {

/// Writes the value of `column` for each of `samples` to `values`.
void gather_values(const Column& column, std::span<const Sample> samples, double* values);

/// Sorts the indices of values, with missing values last. It reuses its buffers between calls.
class ArgSorter {
public:
    /// `values` must remain valid while the result is in use.
    void sort(std::span<const double> values);
    void sort(const Column& column, std::span<const Sample> samples);

    /// The ranks below this count have non-missing values, in ascending order.
    [[nodiscard]] std::size_t non_missing_count() const { return non_missing_count_; }
    /// Returns the index of the value or sample at `rank`.
    [[nodiscard]] std::size_t operator[](std::size_t rank) const { return indices_[rank]; }
    [[nodiscard]] double get_value(std::size_t rank) const { return values_[indices_[rank]]; }

private:
    bool sort_by_position(double min_value, double max_value);
    void sort_by_bits();

    std::span<const double> values_;
    UninitializedVector<double> gathered_values_;
    UninitializedVector<std::uint32_t> indices_;
    UninitializedVector<std::uint32_t> position_keys_;
    UninitializedVector<std::uint64_t> bit_keys_;
    std::size_t non_missing_count_ = 0;
};

}  // namespace clearwood
