#pragma once

#include "learn/training_context.hpp"
#include "split/independence_test.hpp"

#include <memory>
#include <span>

namespace clearwood {

/// The sums of a node's rows under an existing split. The tables have no empty rows.
struct SplitTables {
    const NodeCriterion& criterion;
    ContingencyTable branches;
    ContingencyTable categories;  ///< By level or bin of the split's column, followed by the missing values.
    bool has_missing_values;
    double design_effect;  ///< As in `GrowthParams`.
};

/// Everything that the rest of the library knows about one learner, apart from its options.
struct LearnerDefinition {
    Learner learner;
    std::vector<Member> (*fit)(const TrainingContext& context);
    /// The parameters for a tree whose root has the statistics `root`. Null if the learner grows no tree.
    GrowthParams (*make_growth_params)(const Dataset& dataset, const NodeStatistics& root,
                                       const Options& options) = nullptr;
    /// A splitter depends only on these arguments, so a cluster's workers can build an equal one.
    /// `options` must outlive it.
    std::unique_ptr<Splitter> (*make_splitter)(GrowthParams params, const Schema& schema,
                                               const Options& options) = nullptr;
    /// For editing and refitting: derives the predictions of a compact `tree` from its counts or means, which are
    /// those of `context.root`. If null, only the class weights are applied.
    void (*finish_tree)(Tree& tree, const TrainingContext& context) = nullptr;
    /// For editing and refitting: recomputes the statistical test of `split`. Requires `discretizes_inputs`.
    void (*test_split)(Split& split, const SplitTables& tables, const Schema& schema, const Options& options) = nullptr;
    /// Set if the learner searches within a leaf budget: the default of `max_leaf_nodes`. Edits may exceed a budget.
    std::optional<int> default_leaf_budget{};
    bool uses_entropy = false;        ///< Whether its impurity is the entropy for any `Options::criterion`.
    bool discretizes_inputs = false;  ///< Whether it trains on quantile bins instead of numeric values.
    bool stores_cell_codes = false;   ///< Whether it keeps a 32-bit bin or rank for each numeric cell.
    bool supports_cluster = false;    ///< Whether it accesses its rows only through sums.
    bool prunes_by_cv = false;        ///< Whether `Prune::cv` is its default, unless it notes `pruning_skipped`.
    /// Whether `finish_tree` or `test_split` reads the columns that the tree does not split on, or the row dependence
    /// that they determine.
    bool reads_unused_inputs = false;
    bool is_expensive = false;  ///< Whether a fit takes over ten times as long as CART's.
};

[[nodiscard]] std::span<const LearnerDefinition> get_learner_definitions();
[[nodiscard]] const LearnerDefinition& get_learner_definition(Learner learner);

/// Returns whether the impurity under `options` is the entropy, instead of the Gini index or the variance.
[[nodiscard]] bool uses_entropy(const Options& options);

}  // namespace clearwood
