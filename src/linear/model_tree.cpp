#include "linear/model_tree.hpp"

#include "core/format.hpp"
#include "core/option_spelling.hpp"
#include "core/parallel.hpp"
#include "data/row_dependence.hpp"
#include "linear/equation.hpp"
#include "model/compact_tree.hpp"
#include "model/conditions.hpp"
#include "prune/leaf_knapsack.hpp"

#include <ranges>

namespace clearwood {
namespace {

/// Subtrees with at most this many rows are processed as independent tasks. Only their roots' moments are retained
/// between passes, because the moments of every node of a large tree would need more memory than the dataset.
constexpr std::size_t max_subtree_rows = 4096;

/// The training error and complexity of a linear model or a subtree on one node's rows.
struct FitQuality {
    double squared_error = 0;
    double parameter_count = 0;
    double children_test_error = 0;  ///< Of a subtree: the sum of its two branches' separate estimates.
};

class LeafModelFitter {
public:
    LeafModelFitter(Tree tree, std::vector<Regressor> regressors, const RowPartitioner& partitioner,
                    std::span<const Sample> samples, const LeafModelParams& params)
        : tree_(std::move(tree)),
          dataset_(partitioner.dataset),
          params_(params),
          regressors_(std::move(regressors)),
          parents_(compute_parent_indices(tree_)),
          states_(tree_.nodes.size()) {
        samples_.reserve(samples.size());
        std::size_t subtree_end = 0;
        partitioner.traverse_tree(tree_, samples, [&](std::int32_t node, std::span<const Sample> node_samples) {
            const bool is_leaf = tree_.nodes[node].is_leaf();
            states_[node].samples = {samples_.data() + samples_.size(), node_samples.size()};
            if (samples_.size() >= subtree_end && (is_leaf || node_samples.size() <= max_subtree_rows)) {
                subtree_end = samples_.size() + node_samples.size();
                subtrees_.emplace_back();
            }
            (samples_.size() < subtree_end ? subtrees_.back() : top_nodes_).push_back(node);
            if (is_leaf) {
                samples_.insert(samples_.end(), node_samples.begin(), node_samples.end());
            }
            return true;
        });
    }

    ModelTree fit_and_prune(const ProgressTracker& progress, const TraceLogger& trace) && {
        const std::vector<std::string> node_paths = trace.format_node_paths(tree_);
        const bool is_single_subtree = top_nodes_.empty();
        parallel_for(is_single_subtree ? 0 : subtrees_.size(), [&](std::size_t index) {
            progress.throw_if_cancelled();
            NodeState& subtree_root = states_[subtrees_[index].front()];
            subtree_root.moments = compute_moments(dataset_, regressors_, subtree_root.samples);
        });
        merge_child_moments(top_nodes_);
        fit_nodes(top_nodes_);
        parallel_for(subtrees_.size(), [&](std::size_t index) {
            progress.throw_if_cancelled();
            compute_leaf_moments(subtrees_[index]);
            merge_child_moments(subtrees_[index]);
            fit_nodes(subtrees_[index]);
            prune_nodes(subtrees_[index]);
            store_equations(subtrees_[index]);
            release_statistics(std::span(subtrees_[index]).subspan(1));
        });
        prune_nodes(top_nodes_);
        store_equations(top_nodes_);
        log_pruning(node_paths, trace);
        if (params_.max_leaf_count) {
            apply_leaf_limit(*params_.max_leaf_count, node_paths, trace);
        }
        for (std::size_t node = 0; node < states_.size(); ++node) {
            if (states_[node].equation && needs_equation(node)) {
                tree_.nodes[node].equation = static_cast<std::int32_t>(tree_.equations.size());
                tree_.equations.push_back(std::move(*states_[node].equation));
            }
        }
        return {compact_tree(std::move(tree_)),
                estimate_test_error(states_[0].best_quality, states_[0].moments.weight)};
    }

private:
    using NodeIndices = std::span<const std::int32_t>;  // Parents precede their children.

    struct NodeState {
        std::span<const Sample> samples;
        Moments moments;
        LinearFit fit;                              // The prior toward which the children are shrunk.
        FitQuality node_quality;                    // Of the node's linear model.
        std::optional<FitQuality> subtree_quality;  // Of the subtree, after it has been pruned.
        FitQuality best_quality;
        bool is_pruned_away = false;  // True if an ancestor has become a leaf.
        std::optional<Equation> equation;
        double equation_error = 0;  // The squared error of `equation`, or of the mean if there is none.
    };

    /// Returns the estimated sum of squared errors on unseen rows of total weight `weight`. The pooled estimate assumes
    /// one variance, and is too low if a small branch isolates outliers.
    [[nodiscard]] double estimate_test_error(const FitQuality& quality, double weight) const {
        const double penalty = quality.parameter_count * get_key_design_effect(dataset_);
        const double pooled_error =
            penalty < weight ? quality.squared_error * (weight + 2 * penalty) / (weight - penalty) : infinity;
        return std::max(pooled_error, quality.children_test_error);
    }

    [[nodiscard]] std::span<NodeState> get_child_states(std::int32_t index) {
        const Node& node = tree_.nodes[index];
        return node.is_leaf() ? std::span<NodeState>()
                              : std::span(states_).subspan(node.first_child, tree_.split_of(node).arity);
    }

    void compute_leaf_moments(NodeIndices nodes) {
        std::vector<std::int32_t> leaves;
        std::vector<std::span<const Sample>> sample_ranges;
        for (const std::int32_t node : nodes) {
            if (tree_.nodes[node].is_leaf() && states_[node].moments.weight == 0) {
                leaves.push_back(node);
                sample_ranges.push_back(states_[node].samples);
            }
        }
        if (leaves.empty()) {
            return;
        }
        std::vector<Moments> moments = compute_range_moments(dataset_, regressors_, sample_ranges);
        for (std::size_t index = 0; index < leaves.size(); ++index) {
            states_[leaves[index]].moments = std::move(moments[index]);
        }
    }

    void merge_child_moments(NodeIndices nodes) {
        for (const std::int32_t node : std::views::reverse(nodes)) {
            NodeState& state = states_[node];
            if (state.moments.weight > 0) {
                continue;
            }
            for (const NodeState& child : get_child_states(node)) {
                if (!child.samples.empty()) {
                    state.moments.merge(child.moments);
                }
            }
        }
    }

    void release_statistics(NodeIndices nodes) {
        for (const std::int32_t node : nodes) {
            states_[node].moments = {};
            states_[node].fit = {};
        }
    }

    /// Returns true if the model of `node` is shrunk toward its parent's.
    [[nodiscard]] bool is_smoothed(std::int32_t node) const { return node != 0 && params_.smoothing_enabled; }

    [[nodiscard]] LinearFit fit_node(std::int32_t node, decltype(fit_ridge_to_parent) fit_smoothed) const {
        if (!is_smoothed(node)) {
            return fit_least_squares(states_[node].moments);
        }
        const NodeState& parent = states_[parents_[node]];
        return fit_smoothed(states_[node].moments, parent.moments, parent.fit);
    }

    /// Returns `fit` or, if it has too many terms, the best model of `node` within `max_term_count`.
    [[nodiscard]] LinearFit apply_term_limit(std::int32_t node, LinearFit fit) const {
        if (!params_.max_term_count || fit.count_terms() <= *params_.max_term_count) {
            return fit;
        }
        const NodeState& state = states_[node];
        return is_smoothed(node) ? project_to_term_subset(state.moments, state.fit, *params_.max_term_count)
                                 : fit_term_subset(state.moments, *params_.max_term_count);
    }

    void fit_nodes(NodeIndices nodes) {
        for (const std::int32_t node : nodes) {
            NodeState& state = states_[node];
            // Recompute the output, because the tree may have been grown on residuals.
            Output& output = tree_.nodes[node].output;
            output.weight = state.moments.weight;
            output.mean = state.moments.means.back();
            output.deviance = state.moments.cross_products.back();
            state.fit = fit_node(node, fit_ridge_to_parent);
            // Pruning compares the limited models, but the prior of the children keeps every term.
            const LinearFit limited_fit = apply_term_limit(node, state.fit);
            state.node_quality = {limited_fit.squared_error, limited_fit.effective_parameter_count};
            state.best_quality = state.node_quality;
            if (node == 0) {
                state.fit = fit_ridge(state.moments);
            }
        }
    }

    /// Returns the quality of the subtree at the internal node `index`, from the best quality of its children.
    [[nodiscard]] FitQuality compute_subtree_quality(std::int32_t index) {
        // A split that groups many levels overfits almost as much as one parameter per level.
        const auto level_count = static_cast<double>(tree_.split_of(tree_.nodes[index]).test.levels.size());
        const double split_parameter_count = std::max(params_.parameters_per_split, level_count);
        FitQuality quality;
        for (std::int32_t child = tree_.nodes[index].first_child; const NodeState& state : get_child_states(index)) {
            FitQuality branch_quality = state.best_quality;
            branch_quality.parameter_count += split_parameter_count / 2;
            quality.squared_error += branch_quality.squared_error;
            quality.parameter_count += branch_quality.parameter_count;
            quality.children_test_error += estimate_test_error(branch_quality, tree_.nodes[child++].output.weight);
        }
        return quality;
    }

    void prune_nodes(NodeIndices nodes) {
        const double tolerance = 1e-12 * states_[0].moments.get_variance(regressors_.size());
        for (const std::int32_t index : std::views::reverse(nodes)) {
            Node& node = tree_.nodes[index];
            NodeState& state = states_[index];
            if (!params_.pruning_enabled || node.is_leaf()) {
                continue;
            }
            const FitQuality& subtree_quality = state.subtree_quality.emplace(compute_subtree_quality(index));
            const double weight = state.moments.weight;
            if (estimate_test_error(state.node_quality, weight) <=
                estimate_test_error(subtree_quality, weight) + tolerance * weight) {
                node.split = -1;
            } else {
                state.best_quality = subtree_quality;
            }
        }
    }

    void log_pruning(const std::vector<std::string>& node_paths, const TraceLogger& trace) const {
        for (std::size_t node = node_paths.size(); node-- > 0;) {
            if (const NodeState& state = states_[node]; state.subtree_quality) {
                const double weight = tree_.nodes[node].output.weight;
                const auto format_quality = [&](const FitQuality& quality) {
                    const double test_rmse = std::sqrt(estimate_test_error(quality, weight) / weight);
                    return format_text("RMSE {:.4g} with {:.1f} parameters ({})",
                                       std::sqrt(quality.squared_error / weight), quality.parameter_count,
                                       std::isfinite(test_rmse) ? format_text("estimated test RMSE {:.4g}", test_rmse)
                                                                : "too many for the row count");
                };
                trace.log("{} {}: the node's model has {}; the subtree has {}",
                          tree_.nodes[node].is_leaf() ? "Prune" : "Keep", node_paths[node],
                          format_quality(state.node_quality), format_quality(*state.subtree_quality));
            }
        }
    }

    void apply_leaf_limit(std::size_t max_leaf_count, const std::vector<std::string>& node_paths,
                          const TraceLogger& trace) {
        std::vector<KnapsackNode> knapsack_nodes;
        std::vector<std::int32_t> retained_nodes{0};
        for (std::size_t index = 0; index < retained_nodes.size(); ++index) {
            const Node& node = tree_.nodes[retained_nodes[index]];
            knapsack_nodes.push_back({.loss = states_[retained_nodes[index]].equation_error});
            if (!node.is_leaf()) {
                knapsack_nodes.back().first_child = static_cast<std::int32_t>(retained_nodes.size());
                retained_nodes.push_back(node.first_child);
                retained_nodes.push_back(node.first_child + 1);
            }
        }
        const std::size_t leaf_count = (retained_nodes.size() + 1) / 2;
        if (leaf_count <= max_leaf_count) {
            return;
        }
        trace.log("Reducing {} leaves to the {} that {} allows, with the minimum squared error", leaf_count,
                  max_leaf_count, format_option("max_leaf_nodes"));
        const std::vector<bool> is_split = solve_leaf_knapsack(knapsack_nodes, max_leaf_count);
        for (std::size_t index = retained_nodes.size(); index-- > 0;) {
            const std::int32_t node = retained_nodes[index];
            if (!is_split[index] && !tree_.nodes[node].is_leaf()) {
                tree_.nodes[node].split = -1;
                if (trace) {
                    trace.log("  At {}: → leaf", node_paths[node]);
                }
            }
            states_[node].best_quality = is_split[index] ? compute_subtree_quality(node) : states_[node].node_quality;
        }
    }

    [[nodiscard]] bool needs_equation(std::size_t node) const {
        const std::int32_t child = tree_.nodes[node].first_child;
        return tree_.nodes[node].is_leaf() || (node == 0 && params_.keep_root_equation) ||
               states_[child].samples.empty() || states_[child + 1].samples.empty();
    }

    /// Under a leaf limit, any retained node may yet become a leaf, after its moments have been released.
    void store_equations(NodeIndices nodes) {
        for (const std::int32_t node : nodes) {
            NodeState& state = states_[node];
            state.is_pruned_away = node != nodes.front() &&
                                   (states_[parents_[node]].is_pruned_away || tree_.nodes[parents_[node]].is_leaf());
            state.equation_error = tree_.nodes[node].output.deviance;
            if (!state.is_pruned_away && (needs_equation(node) || params_.max_leaf_count) &&
                (params_.is_linear || params_.smoothing_enabled)) {
                const LinearFit fit = apply_term_limit(node, fit_node(node, fit_sparse_ridge));
                state.equation = make_equation(fit, regressors_, state.moments, states_[0].moments, params_.bounds);
                state.equation_error = fit.squared_error;
            }
        }
    }

    Tree tree_;
    const Dataset& dataset_;
    const LeafModelParams& params_;
    std::vector<Regressor> regressors_;
    Samples samples_;  // In leaf order, so each node's samples are contiguous.
    std::vector<std::int32_t> parents_;
    std::vector<NodeState> states_;
    std::vector<std::int32_t> top_nodes_;  // The nodes above `subtrees_`, in preorder.
    std::vector<std::vector<std::int32_t>> subtrees_;
};

}  // namespace

ModelTree fit_model_tree(Tree tree, std::vector<Regressor> regressors, const RowPartitioner& partitioner,
                         std::span<const Sample> samples, const LeafModelParams& params,
                         const ProgressTracker& progress, const TraceLogger& trace) {
    // A term limit also changes the models that pruning rejects, so it applies only if a final equation exceeds it.
    LeafModelParams effective_params = params;
    if (const std::optional<int> max_term_count = std::exchange(effective_params.max_term_count, std::nullopt)) {
        const Monitor null_monitor;
        const ModelTree unlimited = LeafModelFitter(tree, regressors, partitioner, samples, effective_params)
                                        .fit_and_prune(progress, {null_monitor, partitioner.dataset.schema});
        if (std::ranges::any_of(unlimited.tree.equations, [&](const Equation& equation) {
                return std::ssize(equation.terms) > *max_term_count;
            })) {
            effective_params.max_term_count = max_term_count;
        }
    }
    return LeafModelFitter(std::move(tree), std::move(regressors), partitioner, samples, effective_params)
        .fit_and_prune(progress, trace);
}

}  // namespace clearwood
