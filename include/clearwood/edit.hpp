#pragma once

// Manual editing of a trained tree, and refitting its statistics on other data.

#include <clearwood/model.hpp>
#include <clearwood/note.hpp>
#include <clearwood/table.hpp>
#include <clearwood/train.hpp>

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace clearwood {

/// The best split of one column at a node.
struct ListedSplit {
    std::string column{};           ///< Column name.
    std::string branches{};         ///< The branches of the split, formatted.
    std::int32_t branch_count = 0;  ///< Number of branches.
    double gain = 0;                ///< Impurity decrease, per unit of the node's weight.
    std::string score{};            ///< The statistic that the learner ranks by, such as `gain ratio 0.156`.
};

/// Edits a single tree of any learner, and recomputes its statistics from a table after each edit. It is not
/// thread-safe, and uses at most `model.options.n_jobs` threads.
///
/// **Node numbers.** A node is identified by a number, which is at first the one that the model prints. A node keeps
/// its number while it exists, and a new node gets an unused one. `get_model()` is always numbered canonically, as its
/// file is, so pass `get_node_numbers()` as `TextOptions::node_numbers` or `ExportOptions::node_numbers` to print or
/// draw it with the editor's numbers.
///
/// **Refused edits.** An edit throws `Error` `usage` with the reason, and changes nothing, if its arguments are
/// invalid, if it would leave a branch without rows, or if the tree would violate `monotonic_cst`, `min_events_leaf`,
/// `max_leaf_nodes` or an explicit `min_samples_leaf`. Stopping rules, such as `max_depth` and `min_impurity_decrease`,
/// limit only `grow_node`. A threshold that `min_sensitivity` chose is lowered if the table's rows require it.
///
/// **Edit lines.** Each edit appends one line to `Model::edits`. A node is addressed by its path: `root`, followed by
/// the 1-based index of each branch. Text after `#` is a comment, in which the editor states the node's conditions.
///
///     split root "product"
///     split root/2 "income <= 25000"  # product = card
///     threshold root/2 30000  # product = card
///     merge root/1 root/3
///     prune root/2  # product = card
///     grow root
class TreeEditor {
public:
    /// Starts editing `model` on the rows of `table`. If they are not the rows that the model's statistics describe,
    /// the statistics are recomputed as by `refit`.
    /// @param table Has the target and the columns that the model uses; any other input that it lacks cannot be split
    ///     on. The editor shares its columns, so values that a column borrows must outlive the editor.
    /// @param extras The weight column and the group column; by default those of training. Only `grow_node` requires
    ///     the groups. `extras.monitor.cancelled` is copied, and is polled during every later call. The other members
    ///     have no effect.
    /// @param notes Receives the notes on data preparation.
    /// @throws Error `usage` if `model` is a rule set or an ensemble; `data` as `refit` does.
    TreeEditor(Model model, const Table& table, const Extras& extras = {}, NoteSink notes = {});
    TreeEditor(TreeEditor&&) noexcept;
    TreeEditor& operator=(TreeEditor&&) noexcept;
    ~TreeEditor();

    /// Returns the current model. The reference is valid until the next edit or `undo`.
    [[nodiscard]] const Model& get_model() const;

    /// Returns the editor's number of each node of `get_model()`, by node index.
    [[nodiscard]] const std::vector<std::int32_t>& get_node_numbers() const;

    /// Returns the split that `split_node` would make at `node` for each column that has one, best first.
    /// @throws Error `usage` if there is no such node.
    [[nodiscard]] std::vector<ListedSplit> list_splits(std::int32_t node) const;

    /// Splits `node` into leaves, and discards its previous subtree.
    /// @param column_or_condition A column name, for the learner's best split on that column; or a condition such as
    ///     `income <= 25000`, `grade in {A, B}`, `age > 30 or missing` or `lab is missing`, for a binary split.
    void split_node(std::int32_t node, std::string_view column_or_condition);

    /// Moves the threshold of the split at `node`, or the nearest one if it has several, and keeps the subtrees.
    /// @param threshold A number, or Unix seconds for a date column. An ordinal column takes the level of that name.
    void set_threshold(std::int32_t node, double threshold);

    /// As above, for a `threshold` given as text: a number, a date such as `2031-02-28`, or an ordinal level.
    void set_threshold(std::int32_t node, std::string_view threshold);

    /// Merges two or more sibling `nodes` into one leaf, which keeps the lowest of their numbers. Intervals must be
    /// adjacent. Merging all children of a node makes it a leaf.
    void merge_nodes(std::span<const std::int32_t> nodes);

    /// Makes the internal node `node` a leaf.
    void prune_node(std::int32_t node);

    /// Replaces the subtree of `node` with one that the model's learner grows and prunes on the node's rows, under the
    /// model's options and constraints. The node becomes or remains a leaf if the learner keeps no split there.
    void grow_node(std::int32_t node);

    /// Reverts this editor's most recent edit, and restores the model and the node numbers exactly.
    /// @throws Error `usage` if there is no edit to revert.
    void undo();

    /// Returns the lines of this editor's edits, each with a newline. They follow those that the model already had.
    [[nodiscard]] std::string format_edits() const;

    /// Applies each edit line of `text`. The same edits of the same model on the same data give the same model file.
    /// @param source The name of `text` in error messages.
    /// @throws Error `usage` with the line number if a line is malformed or refused; then no line is applied.
    void apply_edits(std::string_view text, std::string_view source = "the edits");

private:
    class Impl;
    std::unique_ptr<Impl> impl_;
};

/// Returns a copy of the single tree `model` with the same splits, and with the statistics of the rows of `table`. A
/// leaf without rows predicts as its parent does. Default branches and surrogate tests are kept; M5's equations and
/// C5.0's soft thresholds are fitted again.
/// @param table Has the target and the columns that the model uses.
/// @param extras The cancellation callback, and the weight column: by default that of training, if `table` has it.
/// @param notes Receives the notes on data preparation.
/// @throws Error `usage` if `model` is a rule set or an ensemble; `data` if `table` lacks a column or has one of an
///     incompatible kind, or if the result would violate `monotonic_cst`, `min_events_leaf` or `max_leaf_nodes`.
[[nodiscard]] Model refit(const Model& model, const Table& table, const Extras& extras = {}, NoteSink notes = {});

}  // namespace clearwood
