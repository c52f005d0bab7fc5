#pragma once

#include "data/communicator.hpp"
#include "data/dataset.hpp"
#include "data/group_folds.hpp"

#include <clearwood/options.hpp>

#include <span>

namespace clearwood {

struct TrainTestSamples {
    Samples train;
    Samples test;
};

/// How rows are held out.
enum class HoldoutMode : std::uint8_t {
    /// The predefined `options.folds`, or else `options.cv` random folds, at most one per row, group or time. A count
    /// table is divided as if each row were repeated by its weight.
    k_fold,
    /// One test set of `options.validation_fraction` of the rows: the latest, if they are ordered in time. With two
    /// rows or more, neither subset is empty.
    single_split
};

/// Returns true if the caller chose no folds. `cv=0` disables scoring, but leaves the folds of pruning automatic.
[[nodiscard]] inline bool has_automatic_folds(const Options& options) {
    return options.folds.empty() && options.cv.value_or(0) == 0;
}

/// Returns the number of folds to evaluate on `row_count` independent rows. Of the automatic folds, only enough to
/// hold out 30,000 rows are evaluated: the standard error of an accuracy is then below 0.3 percentage points.
[[nodiscard]] std::size_t get_fold_count(const Options& options, double row_count = 0);

/// Returns how many of the rows with `class_counts` count in `get_fold_count`. The precision of a score on a rare class
/// depends on that class's rows, each of which counts as ten.
[[nodiscard]] double count_effective_rows(std::span<const double> class_counts);

/// Expands a count table into the rows that its weights count. Holding out an entire row of such a table would remove a
/// class from its cell, leaving nothing to learn from. Beyond a limit, an expanded row stands for several.
[[nodiscard]] Samples expand_count_table(std::span<const Sample> samples, const Communicator& communicator);

/// Assigns samples to folds. Random folds are stratified by class and do not depend on how the table is sharded.
/// `dependence` is null if the rows are independent. It, `samples` and `options` must outlive this object.
class FoldAssignment {
public:
    FoldAssignment(std::span<const Sample> samples, const RowDependence* dependence, const Options& options,
                   HoldoutMode mode = HoldoutMode::k_fold, const Communicator& communicator = {});

    /// The number of folds to evaluate, and the number of further folds, whose rows are only trained on.
    [[nodiscard]] std::size_t size() const { return fold_count_; }
    [[nodiscard]] std::size_t get_skipped_count() const { return skipped_count_; }
    [[nodiscard]] TrainTestSamples operator[](std::size_t fold) const;

private:
    void skip_unneeded_folds(std::span<const double> class_counts, const Options& options);

    std::span<const Sample> samples_;
    const RowDependence* dependence_;
    std::span<const Fold> predefined_folds_;
    Samples expanded_samples_;  ///< Replaces `samples_` for a count table; otherwise empty.
    std::vector<std::uint32_t> fold_by_sample_;
    std::vector<GroupFolds::KeyRange> excluded_times_;  ///< By fold; empty unless the folds are periods.
    std::size_t fold_count_ = 0;
    std::size_t skipped_count_ = 0;
};

}  // namespace clearwood
