#pragma once

// Bootstrap stability: how a model changes when its learner is refitted on resamples of the table.

#include <clearwood/train.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace clearwood {

/// The parameters of `assess_stability`.
struct StabilityOptions {
    int n_resamples = 100;                       ///< Number of bootstrap samples, each of which costs one fit.
    double confidence_level = 0.95;              ///< Coverage of every interval.
    std::optional<std::int64_t> random_state{};  ///< Seed of the resampling; the model's if unset.
    std::optional<int> n_jobs{};                 ///< Maximum number of threads; all cores if unset or negative.
    // As in `Options`. The default of `time_column` is that of training.
    std::optional<int> cv{};    ///< Number of pruning folds.
    std::string time_column{};  ///< If not empty, folds are periods of this column, and blocks of it are resampled.
};

/// How often the refitted models use one column.
struct ColumnStability {
    std::string column{};        ///< Column name.
    bool is_used = false;        ///< Whether the assessed model uses it, other than in a surrogate split.
    double frequency = 0;        ///< Fraction of the refitted models that do.
    double root_frequency = 0;   ///< Fraction whose root splits on it; `blank` for rule sets.
    double importance = 0;       ///< Its importance in the assessed model.
    double importance_low = 0;   ///< Lower percentile of its importance in the refitted models.
    double importance_high = 0;  ///< Upper percentile.

    bool operator==(const ColumnStability&) const = default;
};

/// How closely the refitted models reproduce one threshold of the assessed model.
struct ThresholdStability {
    std::string column{};  ///< Column name.
    double threshold = 0;  ///< A number, Unix seconds, or the code of an ordinal level.
    /// Fraction of the refitted models that have a threshold on the column with at most 5% of the rows between it and
    /// `threshold`.
    double frequency = 0;
    double low = blank;       ///< Lower percentile of the nearest threshold of each refitted model that has one.
    double high = blank;      ///< Upper percentile. Both are `blank` if no refitted model has one.
    std::string condition{};  ///< The threshold as text, such as `income ≤ 25000`.
    std::string interval{};   ///< `low` and `high` as text, such as `23500 to 26000`; empty if they are `blank`.

    bool operator==(const ThresholdStability&) const = default;
};

/// The intervals of one leaf or rule. Values are probabilities of `label` or, in regression, means of the target.
struct LeafStability {
    std::int32_t number = 0;   ///< Leaf or rule number, as in `PredictionBuffers::leaves`.
    std::string conditions{};  ///< The conditions, formatted.
    std::string label{};       ///< The event class if the model has one, or else the leaf's class; empty in regression.
    double rows = 0;           ///< Total weight of its rows in the table.
    double observed = 0;       ///< The rate of `label`, or the mean, in those rows.
    double low = 0;            ///< Lower confidence limit of `observed`, with the conditions held fixed.
    double high = 0;           ///< Upper confidence limit. Both are `blank` for the mean of one independent row.
    double predicted = 0;      ///< The assessed model's mean prediction for those rows.
    double refit_low = 0;      ///< Lower percentile of the refitted models' mean predictions for those rows.
    double refit_high = 0;     ///< Upper percentile.

    bool operator==(const LeafStability&) const = default;
};

/// The result of `assess_stability`.
struct Stability {
    int n_resamples = 0;                     ///< Number of refitted models.
    double confidence_level = 0;             ///< Coverage of every interval.
    std::string resampled{};                 ///< What was resampled, such as `1,000 rows` or `250 groups`.
    std::string event_class{};               ///< The `label` of every leaf; empty if they differ, and in regression.
    double leaf_count = 0;                   ///< Number of leaves or rules of the assessed model.
    double leaf_count_low = 0;               ///< Lower percentile of that number in the refitted models.
    double leaf_count_high = 0;              ///< Upper percentile.
    std::vector<ColumnStability> columns{};  ///< By descending `frequency`.
    std::vector<ThresholdStability> thresholds{};  ///< By descending weight of the node or rule.
    /// The leaves or rules that have rows in the table, by number; empty for an ensemble. A row that is divided among
    /// several leaves counts in none.
    std::vector<LeafStability> leaves{};

    bool operator==(const Stability&) const = default;
};

/// Refits the learner of `model`, with its saved options, on bootstrap samples of `table`, and compares the results
/// with `model`. Dependent rows are resampled together, and the copies of a row share a pruning fold. The result is the
/// same for any number of threads.
/// @param table Normally the training data. Columns that were not given to training are ignored.
/// @param extras The weight and group columns, the validation set and the callbacks. The columns default to those of
///     training; the rows are unweighted if `table` lacks that weight column.
/// @param notes Receives the diagnostics.
/// @throws Error `usage` if `options` is invalid; `data` if `table` lacks the target or a column that the model uses;
///     `cancelled` if `extras.monitor` cancels.
[[nodiscard]] Stability assess_stability(const Model& model, const Table& table, const StabilityOptions& options = {},
                                         const Extras& extras = {}, NoteSink notes = {});

/// Returns `stability` as text tables, each of at most `max_rows` rows.
/// @param model The model that was assessed.
[[nodiscard]] std::string to_text(const Stability& stability, const Model& model, std::size_t max_rows = SIZE_MAX);

/// Returns `stability` as JSON, with the names of its members as keys.
[[nodiscard]] std::string to_json(const Stability& stability);

}  // namespace clearwood
