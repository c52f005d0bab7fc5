#pragma once

// Evaluation of a trained model on a labeled table.

#include <clearwood/campaign.hpp>
#include <clearwood/model.hpp>
#include <clearwood/score.hpp>

#include <optional>
#include <string>
#include <vector>

namespace clearwood {

/// Options of `evaluate` and `report`.
struct EvaluationOptions {
    std::string weight{};  ///< The column of row weights; by default that of training, if the table has it.
    /// Classification: the event class of the scores, the gains table and the curves. The default is the model's
    /// `pos_label`, or else the rarest class in training.
    std::optional<std::string> positive{};
    std::optional<int> n_jobs{};  ///< Maximum number of threads; all cores if unset or negative.
    CampaignOptions campaign{};   ///< With `campaign.revenue`, `evaluate` also selects the most profitable leaves.
};

/// Metrics of one class. A ratio with a zero denominator is `blank`.
struct ClassScores {
    double rows = 0;           ///< Support: total weight of the class's rows.
    double precision = blank;  ///< TP / (TP + FP).
    double recall = blank;     ///< TP / (TP + FN).
    double f1 = blank;         ///< Harmonic mean of precision and recall.
    double auc = blank;        ///< One-vs-rest area under the ROC curve.
};

/// One row of the gains table: a leaf or a rule of the first member.
struct GainsRow {
    std::int32_t number = 0;          ///< Leaf or rule number, as in `PredictionBuffers::leaves`.
    double rows = 0;                  ///< Total weight of the evaluated rows that it covers.
    double share = 0;                 ///< `rows` as a fraction of the total weight.
    double rate = blank;              ///< Event rate, or the mean target in regression.
    double low = blank;               ///< Lower 95% confidence limit of `rate`: Wilson's, or Student's for a mean.
    double high = blank;              ///< Upper 95% confidence limit of `rate`.
    double lift = blank;              ///< `rate` divided by the overall rate.
    double cumulative_share = blank;  ///< Fraction of the rows in this or an earlier segment.
    double cumulative_gain = blank;   ///< Fraction of the events, or of the target's sum, in those rows.
    double training_rows = 0;         ///< `rows` on the training data.
    double training_share = 0;        ///< `share` on the training data.
    double training_rate = blank;     ///< `rate` on the training data.
    double psi = blank;               ///< Contribution to the population stability index.
    std::string conditions{};         ///< The conditions, with the markers `*` and `†` of printed rules.
};

/// A point on a curve.
struct Point {
    double x = 0;  ///< Horizontal coordinate.
    double y = 0;  ///< Vertical coordinate.
};

/// The result of `evaluate`.
struct Evaluation {
    std::size_t rows = 0;  ///< Number of rows with a target and a positive weight.
    Scores scores{};       ///< Scores of the model.
    /// Scores of the constant baseline: the training mean, or the majority class (with `costs`, the class of minimum
    /// expected cost).
    Scores guessing{};
    std::string guess{};  ///< The baseline's prediction, formatted.

    /// The model's classes, followed by one entry for all unseen classes if the table has any.
    std::vector<std::string> classes{};
    std::vector<double> confusion{};      ///< Confusion matrix: `[true * classes.size() + predicted]`.
    std::vector<ClassScores> by_class{};  ///< Metrics of each class.
    std::size_t positive = 0;             ///< Index of the event class in `classes`.

    std::vector<GainsRow> gains{};  ///< Gains table, by descending training rate.
    bool overlap = false;           ///< True if some row matches several rules; it counts in each.
    double psi = blank;             ///< Population stability index relative to the training data.
    /// ROC curve: false positive rate (x) and true positive rate (y). Both curves rank the rows by predicted
    /// probability or value, and have at most a few hundred points.
    std::vector<Point> roc{};
    std::vector<Point> gain_curve{};  ///< Fraction of rows (x) and cumulative gain (y).
    /// Statistics of the evaluated rows at each node or rule of the first member, indexed by its number.
    std::vector<Output> outputs{};
    std::optional<Campaign> campaign{};  ///< Set if `EvaluationOptions::campaign` has a revenue.
    Notes notes{};                       ///< Notes on dropped rows and unseen levels or classes.
};

/// Scores `model` on `table`, which must contain the target column and the columns that the model uses.
/// @throws Error `data` if a column is absent or invalid, if the target has only unseen classes, or if
///     `options.positive` is unknown; `usage` if `options.positive` is set for a regression model.
[[nodiscard]] Evaluation evaluate(const Model& model, const Table& table, const EvaluationOptions& options = {});

/// Returns `evaluation` as the text that `clearwood evaluate` prints.
/// @param model The model that was evaluated.
/// @param max_rows Maximum number of rows to show of the gains table.
[[nodiscard]] std::string to_text(const Evaluation& evaluation, const Model& model, std::size_t max_rows = 20);

/// Returns `evaluation` as JSON.
/// @param model The model that was evaluated.
[[nodiscard]] std::string to_json(const Evaluation& evaluation, const Model& model);

/// Returns the gains table of `evaluation` as CSV.
/// @param model The model that was evaluated.
/// @param raw If false, text that a spreadsheet would evaluate as a formula is prefixed with an apostrophe.
[[nodiscard]] std::string gains_to_csv(const Evaluation& evaluation, const Model& model, bool raw = false);

/// Returns a self-contained HTML report on `model`. It contains no individual rows.
/// @param table Optional labeled data. It adds scores, curves, and the competing splits of each node.
/// @param options How to evaluate on `table`.
/// @param title Optional title of the page.
/// @throws Error as `evaluate` does; also `data` if `model` has more leaves or rules than a report can hold.
[[nodiscard]] std::string report(const Model& model, const Table* table = nullptr,
                                 const EvaluationOptions& options = {}, const std::string& title = {});

}  // namespace clearwood
