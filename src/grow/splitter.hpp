#pragma once

#include "core/format.hpp"
#include "split/cut.hpp"

#include <limits>
#include <string>

namespace clearwood {

/// The state that a node inherits from its ancestors. It is sent to a cluster's workers with each subtree task.
struct NodeContext {
    int depth = 0;
    /// For early stopping: how many of the most recent splits above the node are within the noise.
    float weak_split_count = 0;
    ValueBounds value_bounds{};  ///< Finite only below a split on a column with a monotonic constraint.
    /// CART: pruning retains a split of the node only if `GrowthBound::alpha` is below this. It is the least, over the
    /// ancestors, of the risk minus `alpha` for each split from there to the node.
    double max_risk_reduction = infinity;
};

/// The trace of one node's split search.
struct NodeLog {
    std::vector<std::string> lines;
    std::string leaf_reason;  ///< Why the node is not split.
};

/// The node that a splitter is searching.
struct SearchContext {
    const Schema& schema;
    const NodeCriterion& criterion;
    NodeContext node;
    NodeLog* log;  ///< Null unless logging is enabled.

    [[nodiscard]] const Field& get_field(std::int32_t column) const { return schema.inputs[column]; }
};

/// Adds a line to `log`, unless it is null.
template <class... Args>
void append_log(NodeLog* log, std::format_string<Args...> format, Args&&... args) {
    if (log != nullptr) {
        log->lines.push_back(format_text(format, std::forward<Args>(args)...));
    }
}

/// Records in `log`, unless it is null, why the node is a leaf.
template <class... Args>
void log_leaf_reason(NodeLog* log, std::format_string<Args...> format, Args&&... args) {
    if (log != nullptr) {
        log->leaf_reason = format_text(format, std::forward<Args>(args)...);
    }
}

/// Logs the candidates of later columns whose score is within `tolerance` of that of `best_candidate`.
void log_ties(const SearchContext& context, std::span<const SplitCandidate> candidates,
              const SplitCandidate& best_candidate, double tolerance);

/// Lets CART omit the splits that cost-complexity pruning would remove. A subtree saves at most the Brier or
/// squared-error risk of its root.
struct GrowthBound {
    double min_split_risk = 0;  ///< A node whose risk is at most this is a leaf.
    double alpha = 0;           ///< A lower bound on the penalty for a leaf; at most `min_split_risk`.
};

/// CART: whether a branch ends after a run of splits that are within the noise (`learn/early_stopping.hpp`).
enum class EarlyStopping : std::uint8_t {
    none,
    short_runs,
    long_runs  ///< A large node gets many attempts to expose an interaction.
};

/// The parameters of a splitter that the grower needs in order to compute its statistics.
struct GrowthParams {
    Impurity impurity = Impurity::gini;
    std::vector<double> class_weights{};  ///< Applied to impurity, but not to size limits.
    Missing missing_policy = Missing::branch;
    int max_surrogates = 0;
    int max_depth = std::numeric_limits<int>::max();
    double min_split_weight = 0;
    double min_leaf_weight = 0;
    /// CART: a child of less weight must differ significantly from its parent (`split/small_child.hpp`).
    double small_child_weight = 0;
    std::vector<double> small_child_bits{};  ///< By column: −log₂ of that test's significance level.
    /// By column: the minimum weight of a child, as a fraction of its parent's. May be empty.
    std::vector<double> min_child_fractions{};
    std::size_t event_class = 0;  ///< The class of `min_leaf_events` and `monotonic_directions`.
    double min_leaf_events = 0;   ///< The minimum weight of `event_class` in a leaf, without class weights.
    /// CART: 1, −1 or 0 for each column; empty if all are 0. Requires `Missing::branch`, and at most two classes.
    std::vector<int> monotonic_directions{};
    /// The class weights of the predicted probabilities, which exclude costs. May be empty.
    std::vector<double> probability_weights{};
    /// CART: a node whose best split gains less than this is a leaf.
    double min_split_gain = 0;
    GrowthBound growth_bound{};
    EarlyStopping early_stopping = EarlyStopping::none;
    bool packs_counts = false;  ///< CART: whether the tree's class counts are packed (`grow/packed_counts.hpp`).
    /// If false, the splitter never prefers a cut to one of higher gain, so columns that cannot be the best are
    /// skipped.
    bool needs_all_candidates = false;
    /// Whether the splitter needs a column's minimum, its maximum, and the number of distinct values between its valid
    /// cuts.
    bool needs_distinct_counts = false;
    /// Whether cuts are provisional, because `snap_cuts_to_values` will move them to training values.
    bool snaps_cuts = false;
    /// The total weight at the root, for the splitters whose rules depend on the table's size.
    double root_weight = 0;
    /// CHAID: the variance inflation from unequal weights and dependent rows, which its tests are corrected for.
    double design_effect = 1;
    /// Whether a `NodeLog` is recorded for each node.
    bool logging_enabled = false;
};

/// A learner's strategy for choosing splits. Its methods see only statistics, and are called concurrently.
class Splitter : public GrowthParams {
public:
    explicit Splitter(GrowthParams growth_params) : GrowthParams(std::move(growth_params)) {}
    virtual ~Splitter() = default;

    /// Returns the best split of one column. Unless an ordered column has at most 255 levels, it must be searched by
    /// `find_best_cut` with `get_constraints`, because the gain bounds assume that search. Only a cut with a child
    /// below `small_child_weight` may then be replaced, by the best cut without one.
    [[nodiscard]] virtual std::optional<SplitCandidate> find_best_split(
        const SearchContext& context, const ColumnStatistics& column_statistics) const = 0;

    /// Returns the best of `candidates`, which are in column order, or null for a leaf.
    [[nodiscard]] virtual const SplitCandidate* select_candidate(const SearchContext& context,
                                                                 std::span<const SplitCandidate> candidates) const;

    /// Returns true if `select_candidate` gives the same result for all penalties within each candidate's
    /// `penalty_uncertainty`.
    [[nodiscard]] virtual bool is_selection_certain(const SearchContext& /*context*/,
                                                    std::span<const SplitCandidate> /*candidates*/) const {
        return true;
    }

    [[nodiscard]] virtual Split make_split(const SearchContext& context, const ColumnStatistics& column_statistics,
                                           const SplitCandidate& candidate) const;

    [[nodiscard]] virtual SplitConstraints get_constraints(const SearchContext& context,
                                                           const ColumnStatistics& column_statistics) const;

    /// Returns a gain below which `find_best_split` rejects the best cut of a column that has at least `min_cut_count`
    /// valid cuts. It affects only speed.
    [[nodiscard]] virtual double get_min_cut_gain(const NodeCriterion& /*criterion*/,
                                                  std::size_t /*min_cut_count*/) const {
        return 0;
    }

    /// Returns false if a stopping criterion makes the node a leaf, and records the reason in `log`, which may be null.
    [[nodiscard]] virtual bool can_split(const NodeStatistics& statistics, const NodeContext& node, NodeLog* log) const;

    /// Returns about how many levels can still grow below a node. It affects only speed.
    [[nodiscard]] virtual int estimate_remaining_depth(const NodeStatistics& /*statistics*/,
                                                       const NodeContext& node) const {
        return max_depth - node.depth;
    }

    /// Returns the context of `child`, which is branch `branch` of a node that is split by `candidate`.
    [[nodiscard]] virtual NodeContext make_child_context(const SearchContext& context, const SplitCandidate& candidate,
                                                         std::int32_t branch, const NodeStatistics& child) const;

    /// A candidate's `score` for display, such as `gain ratio 0.156`.
    [[nodiscard]] virtual std::string format_score(const Split& split, double score, double node_weight) const;

    [[nodiscard]] bool needs_all_columns_searched() const { return needs_all_candidates || logging_enabled; }

protected:
    /// Returns the channel of `event_class`, or 0 if there is none. Where `can_split` holds, a class that a constraint
    /// refers to has a channel.
    [[nodiscard]] std::size_t find_event_channel(const NodeCriterion& criterion) const;

private:
    [[nodiscard]] std::optional<TargetConstraints> make_target_constraints(const SearchContext& context,
                                                                           std::int32_t column) const;
};

/// The candidate that `splitter` selects; null for a leaf. `candidates` may be empty.
[[nodiscard]] const SplitCandidate* select_best_candidate(const Splitter& splitter, const SearchContext& context,
                                                          std::span<const SplitCandidate> candidates);

}  // namespace clearwood
