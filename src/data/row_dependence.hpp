#pragma once

#include "data/dataset.hpp"

#include <optional>

namespace clearwood {

/// How the rows of a dataset depart from independent observations, which determines their folds.
struct RowDependence {
    enum class Structure : std::uint8_t {
        groups,      ///< Rows with equal `keys` share a fold.
        periods,     ///< Folds are consecutive ranges of `keys`. A missing key precedes all others.
        count_table  ///< A row aggregates as many independent observations as its weight, which folds divide.
    };

    Structure structure;
    std::optional<Column> keys{};  ///< Unset for a count table.
    /// The factor by which copies of rows inflate the variance of a mean (Kish's design effect).
    double design_effect = 1;
    /// The factor by which the correlation within groups or in time inflates the variance of a test statistic.
    double key_design_effect = 1;
    /// Set for the periods of a stationary, serially correlated target: the lag in rows at which it is uncorrelated.
    std::optional<double> correlation_length{};
};

[[nodiscard]] inline double get_key_design_effect(const Dataset& dataset) {
    return dataset.row_dependence ? dataset.row_dependence->key_design_effect : 1;
}

}  // namespace clearwood
