#pragma once

// The gain that a categorical column obtains by chance. It grows with the level count, so without a penalty a noise
// column of many levels is selected ahead of an informative column of few.
//
// Class weights do not change the evidence for a split. Each penalty is therefore computed from the unweighted class
// counts, and then multiplied by the ratio of the weighted gain to the unweighted gain.

#include "split/cut.hpp"

namespace clearwood {

/// Returns Satterthwaite's effective degrees of freedom, tr(C)² / tr(C²), of the class indicators' covariance matrix C:
/// k − 1 for k classes of equal size, to which a rare class adds almost nothing. The result is 1 for regression.
[[nodiscard]] double compute_class_degrees_of_freedom(const NodeCriterion& criterion);

/// Returns about what a fixed binary split gains by chance, for each of the classes' `degrees_of_freedom`.
[[nodiscard]] double compute_unit_chance_gain(const NodeCriterion& criterion, double degrees_of_freedom);

/// The penalty for choosing the best of the binary subsets of a column's levels.
struct SubsetPenalty {
    double gain = 0;
    /// Whether the split has no gain after the penalty, although it gains more than a threshold on noise does.
    bool is_large_chance_gain = false;
};

/// `gain` is that of `find_best_subset` for the other three arguments.
[[nodiscard]] SubsetPenalty compute_subset_penalty(const NodeCriterion& criterion,
                                                   const ColumnStatistics& column_statistics,
                                                   const SplitConstraints& constraints, double gain);

/// The penalty for the information gain of a multiway split of a column's levels. The default is no penalty.
struct MultiwayPenalty {
    double bits_per_branch = 0;
    double class_weight_scale = 1;

    /// Returns the penalty of a split with `branch_count` branches, or that of `min_bits` if it is greater.
    [[nodiscard]] double compute_bits(std::size_t branch_count, double min_bits = 0) const;
};

[[nodiscard]] MultiwayPenalty make_multiway_penalty(const NodeCriterion& criterion,
                                                    const ColumnStatistics& column_statistics);

}  // namespace clearwood
