#pragma once

#include "data/communicator.hpp"
#include "data/row_dependence.hpp"

#include <span>

namespace clearwood {

/// The approximate limit on the number of distinct keys that are assigned separately, and so on the fold count.
inline constexpr std::size_t max_group_folds = 1 << 14;

/// The folds of samples that have keys: groups or times.
struct GroupFolds {
    /// A half-open range of keys.
    struct KeyRange {
        double begin;
        double end;
    };

    std::size_t fold_count = 0;
    std::size_t key_count = 0;  ///< The number of distinct keys, up to about `max_group_folds`.
    std::vector<std::uint32_t> fold_by_sample{};
    std::vector<double> class_counts{};  ///< By class: the number of samples on all shards.
    /// For periods, by fold: the times that are too close to the fold to be trained on when it is the test set.
    std::vector<KeyRange> excluded_times{};
};

/// Assigns samples with equal `dependence.keys` to the same fold, so that fold i has about `fractions[i]` of them. No
/// fold is empty: if there are fewer keys than `fractions`, there are fewer folds. Groups are stratified by class.
/// Periods are numbered from the latest.
[[nodiscard]] GroupFolds assign_group_folds(std::span<const Sample> samples, const RowDependence& dependence,
                                            std::vector<double> fractions, std::int64_t seed,
                                            const Communicator& communicator);

/// Returns the key of `row`; −∞ if it is missing.
[[nodiscard]] double get_row_key(const Column& keys, std::uint32_t row);

}  // namespace clearwood
