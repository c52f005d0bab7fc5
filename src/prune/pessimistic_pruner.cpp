#include "prune/pessimistic_pruner.hpp"

#include "core/format.hpp"
#include "core/parallel.hpp"
#include "model/conditions.hpp"
#include "prune/error_counts.hpp"
#include "prune/prune_action.hpp"

#include <algorithm>
#include <atomic>
#include <ranges>

namespace clearwood {
namespace {

struct NodeVisit {
    MutableNode* node;
    int depth;
    std::vector<Condition> path{};  ///< Empty unless the trace is enabled.
};

/// A child that may replace its parent, with the error estimate and the assignment mode that apply if it does.
struct RaisingCandidate {
    MutableNode* node = nullptr;
    double estimated_errors = infinity;
    AssignMode mode = AssignMode::append;
};

/// Detaches the children of `root` and releases the memory of its descendants, except the subtree at `retained`.
void remove_children(MutableNode& root, const MutableNode* retained) {
    for (MutableNode* descendant : std::views::drop(list_subtree_nodes(root, retained), 1)) {
        *descendant = {};
    }
    root.children = std::vector<MutableNode*>();
}

class PessimisticPruner {
public:
    PessimisticPruner(const PessimisticPruneParams& params, const RowPartitioner& partitioner,
                      const ProgressTracker& progress, const TraceLogger& trace)
        : params_(params),
          schema_(partitioner.dataset.schema),
          row_count_(partitioner.dataset.row_count),
          progress_(progress),
          trace_(trace),
          tree_(partitioner) {}

    Tree run(Tree tree, Samples samples) && {
        MutableNode& root = *tree_.from_tree(std::move(tree));
        tree_.assign_samples(root, std::move(samples), AssignMode::replace);
        // The subtrees at one depth are pruned in parallel. With a trace, one call prunes the whole tree from the root,
        // so that the lines are in a fixed order.
        std::vector<std::vector<MutableNode*>> nodes_by_depth{{&root}};
        while (!trace_ && !nodes_by_depth.back().empty()) {
            std::vector<MutableNode*> next_level;
            for (const MutableNode* node : nodes_by_depth.back()) {
                std::ranges::remove_copy_if(node->children, std::back_inserter(next_level), &MutableNode::is_leaf);
            }
            nodes_by_depth.push_back(std::move(next_level));
        }
        for (auto depth = static_cast<int>(nodes_by_depth.size()); depth-- > 0;) {
            parallel_for(nodes_by_depth[depth].size(),
                         [&](std::size_t index) { prune_subtree({nodes_by_depth[depth][index], depth}); });
        }
        return MutableTree::to_tree(root);
    }

private:
    /// Prunes, in postorder, every node that has not been pruned with its current samples.
    void prune_subtree(NodeVisit root_visit) {
        std::vector<NodeVisit> stack{std::move(root_visit)};
        while (!stack.empty()) {
            const std::size_t top_index = stack.size() - 1;
            const MutableNode& node = *stack[top_index].node;
            for (std::size_t branch = node.children.size(); branch-- > 0;) {
                if (!node.children[branch]->is_pruned) {
                    stack.push_back(make_child_visit(stack[top_index], branch));
                }
            }
            if (node.is_pruned) {
                stack.pop_back();
            } else if (stack.size() == top_index + 1) {
                prune_node(stack[top_index]);
            }
        }
    }

    [[nodiscard]] NodeVisit make_child_visit(const NodeVisit& parent, std::size_t branch) const {
        NodeVisit child{parent.node->children[branch], parent.depth + 1, parent.path};
        if (trace_) {
            merge_condition(child.path,
                            make_branch_conditions(parent.node->split, schema_, ConditionMode::test_only)[branch]);
        }
        return child;
    }

    /// Chooses and applies the action for a node whose children are pruned. Raising leaves `is_pruned` false, so that
    /// `prune_subtree` visits the node again.
    void prune_node(const NodeVisit& visit) {
        MutableNode& node = *visit.node;
        const double leaf_errors = node.estimated_errors = estimate_leaf_errors(params_, node.counts);
        node.is_pruned = true;
        if (node.is_leaf()) {
            log_node(visit, "");
            return;
        }
        progress_.throw_if_cancelled();
        node.has_fractional_samples |= std::ranges::any_of(node.children, &MutableNode::has_fractional_samples);
        const double subtree_errors = estimate_subtree_errors(params_, node);
        const RaisingCandidate candidate = find_raising_candidate(node);
        const PruneAction action =
            choose_prune_action(params_, leaf_errors, subtree_errors, candidate.estimated_errors);
        if (trace_) {
            const std::string raised_estimate =
                format_text("; with a branch raised, {:.4f}", candidate.estimated_errors);
            log_node(visit, format_text("; as a subtree, {:.4f}{} → {}", subtree_errors,
                                        candidate.node != nullptr ? raised_estimate : "",
                                        action == PruneAction::make_leaf       ? "leaf"
                                        : action == PruneAction::raise_subtree ? "raised, and pruned again"
                                                                               : "kept"));
        }
        if (action == PruneAction::make_leaf) {
            node.samples = MutableTree::collect_samples(node);
            remove_children(node, nullptr);
            node.has_fractional_samples = false;
        } else if (action == PruneAction::raise_subtree) {
            raise_subtree(visit, candidate);
        } else {
            node.estimated_errors = subtree_errors;
        }
    }

    void log_node(const NodeVisit& visit, std::string_view suffix) const {
        if (const MutableNode& node = *visit.node; trace_ && node.weight > 0) {
            trace_.log("  At {}: errors {:.6g} of {:.6g}; estimated as a leaf, {:.4f} (error rate {:.4f}){}",
                       trace_.format_path(visit.path), count_errors(node.counts, params_.class_weights), node.weight,
                       node.estimated_errors, node.estimated_errors / node.weight, suffix);
        }
    }

    /// If no sample is divided among branches, appending the siblings' samples is equivalent to repartitioning all of
    /// the node's samples, and much faster.
    [[nodiscard]] RaisingCandidate find_raising_candidate(MutableNode& node) const {
        RaisingCandidate candidate{find_branch_to_raise(params_, node)};
        if (candidate.node == nullptr) {
            return candidate;
        }
        const bool repartitions_all =
            params_.raising_policy == PessimisticPruneParams::RaisingPolicy::max_weight_branch;
        std::atomic<bool> has_fractional_samples = candidate.node->has_fractional_samples;
        if (!repartitions_all || !has_fractional_samples) {
            // A row may occur in many leaves. Merging its fractions avoids dividing each of them again.
            Samples sibling_samples = MutableTree::collect_samples(node, candidate.node);
            if (node.has_fractional_samples) {
                sibling_samples = merge_fractional_samples(std::move(sibling_samples), row_count_);
            }
            candidate.estimated_errors = estimate_errors_with_samples(*candidate.node, std::move(sibling_samples),
                                                                      AssignMode::append, has_fractional_samples);
        }
        if (repartitions_all && has_fractional_samples) {
            candidate.mode = AssignMode::replace;
            candidate.estimated_errors = estimate_errors_with_samples(
                *candidate.node, tree_.collect_merged_samples(node), AssignMode::replace, has_fractional_samples);
        }
        return candidate;
    }

    /// Returns the error estimate that the subtree at `root` would have with `samples` assigned in `mode`, without
    /// modifying it. Sets `has_fractional_samples` if a sample is divided among branches.
    [[nodiscard]] double estimate_errors_with_samples(MutableNode& root, Samples samples, AssignMode mode,
                                                      std::atomic<bool>& has_fractional_samples) const {
        const bool is_append = mode == AssignMode::append;
        return MutableTree::traverse_parallel(
            root, std::move(samples), [&](MutableNode& node, Samples node_samples, MutableTree::WorkList& work_list) {
                PartitionResult partition = tree_.partition_samples(node, node_samples, mode);
                if (partition.has_fractional_samples) {
                    has_fractional_samples = true;
                }
                ErrorEstimateSum error_sum(params_);
                for (std::size_t branch = 0; Samples& child_samples : partition.branch_samples) {
                    MutableNode* child = branch < node.children.size() ? node.children[branch++] : nullptr;
                    if (child == nullptr) {
                        error_sum.add(tree_.compute_class_counts(child_samples));
                    } else if (is_append && child_samples.empty()) {
                        error_sum.add(*child);
                    } else if (child->is_leaf()) {
                        error_sum.add(
                            tree_.compute_class_counts(child_samples, is_append ? child->counts : std::span<double>()));
                    } else {
                        work_list.emplace_back(child, std::move(child_samples));
                    }
                }
                return error_sum.get_total();
            });
    }

    /// Replaces the visited node with `candidate.node`, which receives all of its samples.
    void raise_subtree(const NodeVisit& visit, const RaisingCandidate& candidate) {
        MutableNode& node = *visit.node;
        const bool should_regrow =
            params_.regrow_subtree && !node.is_regrown && candidate.node->weight < 0.95 * node.weight;
        const AssignMode mode = should_regrow ? AssignMode::replace : candidate.mode;
        Samples samples = mode == AssignMode::replace ? tree_.collect_merged_samples(node)
                                                      : MutableTree::collect_samples(node, candidate.node);
        const bool is_regrown = node.is_regrown || should_regrow;
        remove_children(node, candidate.node);
        node = std::move(*candidate.node);
        node.is_pruned = false;
        node.is_regrown = is_regrown;
        if (should_regrow) {
            regrow_branches(visit, samples);
        }
        tree_.assign_samples(node, std::move(samples), mode);
    }

    /// Regrows the subtrees below the raised split. Their nodes are marked `is_regrown` and are never regrown again;
    /// otherwise two splits could replace each other indefinitely.
    void regrow_branches(const NodeVisit& visit, std::span<const Sample> samples) {
        MutableNode& node = *visit.node;
        trace_.log("  Regrowing the branches of the raised split");
        const PartitionResult partition = tree_.partition_samples(node, samples, AssignMode::replace);
        tree_.extend_split(node, partition.extended_split.value_or(node.split));
        parallel_for(partition.branch_samples.size(), [&](std::size_t branch) {
            node.children[branch] =
                tree_.from_tree(params_.regrow_subtree(partition.branch_samples[branch], visit.depth + 1));
        });
        for (MutableNode* regrown_node : list_subtree_nodes(node)) {
            regrown_node->is_regrown = true;
        }
    }

    const PessimisticPruneParams& params_;
    const Schema& schema_;
    std::size_t row_count_;
    const ProgressTracker& progress_;
    const TraceLogger& trace_;
    MutableTree tree_;
};

}  // namespace

Tree prune_pessimistically(Tree tree, const PessimisticPruneParams& params, const RowPartitioner& partitioner,
                           std::span<const Sample> samples, const ProgressTracker& progress, const TraceLogger& trace) {
    Samples rounded_samples(samples.begin(), samples.end());
    round_weights(rounded_samples, partitioner.quantizer);
    trace.log("Pessimistic pruning by estimated errors");
    return PessimisticPruner(params, partitioner, progress, trace).run(std::move(tree), std::move(rounded_samples));
}

}  // namespace clearwood
