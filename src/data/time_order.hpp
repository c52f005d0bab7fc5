#pragma once

// Tests for time order. Each gathers a bounded number of rows.

#include "data/row_sampler.hpp"

#include <optional>

namespace clearwood {

/// Returns the first of `dates` by which the rows are sorted, in either direction, provided that `target` is serially
/// correlated in that order; or null. If `allows_panel`, a quarter of the steps between dates may go the other way, as
/// in a table that is sorted by series and then by date, or in a log with late entries.
[[nodiscard]] const Column* detect_sorted_dates(std::span<const Column* const> dates, bool allows_panel,
                                                const Column& target, bool is_classification,
                                                const RowSampler& sampler);

/// Returns true if `target` is strongly correlated between adjacent rows of the table.
[[nodiscard]] bool are_adjacent_rows_similar(const Column& target, bool is_classification, const RowSampler& sampler);

/// Returns the first of `times` in whose order `target` is a time series, whatever the order of the rows; or null.
/// Such a column may instead be an attribute, such as a date of birth or a survival time, so a smooth effect on
/// `target` is no evidence.
[[nodiscard]] const Column* detect_time_series(std::span<const Column* const> times, const Dataset& dataset,
                                               const Column& target, const RowSampler& sampler);

/// If `target` is serially correlated in the order of `times` and stationary, returns the number of rows after which
/// the correlation vanishes, up to a quarter of the rows. Returns nullopt if it is uncorrelated, has a level shift
/// or trend beyond what the correlation explains, or persists like a random walk.
[[nodiscard]] std::optional<double> estimate_correlation_length(const Column& times, const Column& target,
                                                                bool is_classification, const RowSampler& sampler);

}  // namespace clearwood
