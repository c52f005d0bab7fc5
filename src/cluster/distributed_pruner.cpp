#include "cluster/distributed_pruner.hpp"

#include "prune/prune_action.hpp"

#include <ranges>
#include <unordered_map>

namespace clearwood::cluster {
namespace {

/// A row set that is being routed down the subtree of `node`, where it replaces the subtree's rows.
struct NodeRows {
    MutableNode* node;  ///< Null for a level that the parent's split does not list yet.
    RowSetHandle row_set;
    NodeStatistics statistics;
    std::size_t estimate_index = 0;  ///< Index in the result of `estimate_errors`.
};

class DistributedPruner {
public:
    DistributedPruner(const PessimisticPruneParams& params, const DistributedBackend& backend,
                      NodeStatistics root_statistics)
        : params_(params),
          backend_(backend),
          root_statistics_(std::move(root_statistics)),
          mutable_tree_({backend.dataset(), Quantizer()}) {}

    Tree prune(Tree tree, const RowSetHandle& row_set) && {
        MutableNode& root = *mutable_tree_.from_tree(std::move(tree));
        assign_rows({{&root, row_set, root_statistics_}});
        while (!root.is_pruned) {
            prune_nodes(find_ready_nodes(root));
        }
        return MutableTree::to_tree(root);
    }

private:
    /// Returns the unpruned nodes whose children are all pruned.
    static std::vector<MutableNode*> find_ready_nodes(MutableNode& root) {
        std::vector<MutableNode*> unpruned_nodes{&root};
        for (std::size_t index = 0; index < unpruned_nodes.size(); ++index) {
            std::ranges::remove_copy_if(unpruned_nodes[index]->children, std::back_inserter(unpruned_nodes),
                                        &MutableNode::is_pruned);
        }
        std::erase_if(unpruned_nodes, [](const MutableNode* node) {
            return !std::ranges::all_of(node->children, &MutableNode::is_pruned);
        });
        return unpruned_nodes;
    }

    void prune_nodes(const std::vector<MutableNode*>& nodes) {
        std::vector<NodeRows> raising_candidates;
        for (std::size_t index = 0; index < nodes.size(); ++index) {
            std::vector<RowSetHandle> child_row_sets;
            for (const MutableNode* child : nodes[index]->children) {
                child_row_sets.push_back(std::move(row_sets_.extract(child).mapped()));
            }
            const RowSetHandle& row_set = row_sets_[nodes[index]] = backend_.merge_row_sets(child_row_sets);
            if (MutableNode* branch_to_raise = find_branch_to_raise(params_, *nodes[index])) {
                raising_candidates.push_back({branch_to_raise, row_set, node_statistics_.at(nodes[index]), index});
            }
        }
        const std::vector<double> raised_errors = estimate_errors(raising_candidates, nodes.size());

        std::vector<NodeRows> raised_subtrees;
        for (std::size_t index = 0; index < nodes.size(); ++index) {
            MutableNode& node = *nodes[index];
            MutableNode* branch_to_raise = find_branch_to_raise(params_, node);
            const double leaf_errors = estimate_leaf_errors(params_, node.counts);
            const double subtree_errors = estimate_subtree_errors(params_, node);
            const PruneAction action = choose_prune_action(
                params_, leaf_errors, subtree_errors, branch_to_raise != nullptr ? raised_errors[index] : infinity);
            node.estimated_errors = action == PruneAction::make_leaf ? leaf_errors : subtree_errors;
            if (action == PruneAction::make_leaf) {
                node.children.clear();
            } else if (action == PruneAction::raise_subtree) {
                node = std::move(*branch_to_raise);
                raised_subtrees.push_back(
                    {&node, std::move(row_sets_.extract(&node).mapped()), node_statistics_.at(&node)});
            }
            node.is_pruned = action != PruneAction::raise_subtree;
        }
        assign_rows(std::move(raised_subtrees));
    }

    /// Routes `items` down their subtrees and updates the large nodes. The workers prune the subtrees of small nodes.
    void assign_rows(std::vector<NodeRows> items) {
        std::vector<NodeRows> small_items;
        while (!items.empty()) {
            std::vector<NodeRows> large_items;
            for (NodeRows& item : items) {
                MutableNode& node = *item.node;
                node.is_pruned = node.is_pruned && node.counts == item.statistics.sums;
                node.counts = item.statistics.sums;
                node.weight = item.statistics.get_weight();
                if (node.is_leaf()) {
                    compute_error_estimates(params_, node);
                }
                if (node.is_pruned || is_small(item)) {
                    row_sets_[&node] = item.row_set;
                } else {
                    node_statistics_[&node] = item.statistics;
                }
                if (!node.is_pruned) {
                    (is_small(item) ? small_items : large_items).push_back(std::move(item));
                }
            }
            const std::vector<Split> splits = make_extended_splits(large_items);
            for (const auto& [item, split] : std::views::zip(large_items, splits)) {
                mutable_tree_.extend_split(*item.node, split);
            }
            items = partition_items(large_items, splits);
        }
        run_on_workers<task::PruneSubtrees>(small_items, [&](const NodeRows& item, Response& response,
                                                             std::size_t index) {
            *item.node = std::move(*mutable_tree_.from_tree(std::move(std::get<std::vector<Tree>>(response)[index])));
            compute_error_estimates(params_, *item.node);
        });
    }

    /// Returns the estimated errors of each item's subtree on the item's rows, summed by `estimate_index`.
    [[nodiscard]] std::vector<double> estimate_errors(std::vector<NodeRows> items, std::size_t estimate_count) {
        std::vector<double> estimates(estimate_count);
        std::vector<NodeRows> small_items;
        while (!items.empty()) {
            std::vector<NodeRows> large_items;
            for (NodeRows& item : items) {
                if (item.node == nullptr || item.node->is_leaf()) {
                    estimates[item.estimate_index] += estimate_leaf_errors(params_, item.statistics.sums);
                } else {
                    (is_small(item) ? small_items : large_items).push_back(std::move(item));
                }
            }
            items = partition_items(large_items, make_extended_splits(large_items));
        }
        run_on_workers<task::EstimateErrors>(
            small_items, [&](const NodeRows& item, Response& response, std::size_t index) {
                estimates[item.estimate_index] += std::get<response::Sums>(response).arrays[0][index];
            });
        return estimates;
    }

    [[nodiscard]] bool is_small(const NodeRows& item) const {
        return item.statistics.row_count <= backend_.get_max_small_node_rows();
    }

    /// Returns the split of each item's node, extended with a branch for each unlisted level in the item's rows.
    [[nodiscard]] std::vector<Split> make_extended_splits(std::span<const NodeRows> items) const {
        std::vector<Split> splits;
        std::vector<Backend::RefineRequest> requests;
        std::vector<std::size_t> split_indices;
        for (const NodeRows& item : items) {
            const Test& test = splits.emplace_back(item.node->split).test;
            if (!test.levels.empty() && test.levels.size() < backend_.schema().inputs[test.column].levels.size()) {
                requests.push_back(
                    {{item.row_set, root_statistics_.encoding}, test.column, std::bitset<BinRanges::max_bins>().set()});
                // The bin of missing values is not a level, so it is deselected.
                requests.back().selected_bins >>= BinRanges::max_bins - backend_.get_bin_ranges()[test.column].size();
                split_indices.push_back(splits.size() - 1);
            }
        }
        for (std::size_t request_index = 0; const RefinedBins& refined_bins : backend_.refine_bins(requests)) {
            Split& split = splits[split_indices[request_index++]];
            std::vector<std::int32_t> new_levels(refined_bins.values.begin(), refined_bins.values.end());
            std::erase_if(new_levels, [&](std::int32_t level) { return split.test.branch(level) != undecided; });
            split = new_levels.empty() ? split : add_level_branches(split, new_levels);
        }
        return splits;
    }

    /// Returns one item per branch of each item's element of `splits`.
    [[nodiscard]] std::vector<NodeRows> partition_items(std::span<const NodeRows> items,
                                                        std::span<const Split> splits) const {
        std::vector<Backend::PartitionRequest> requests;
        requests.reserve(items.size());
        for (std::size_t index = 0; index < items.size(); ++index) {
            requests.push_back({items[index].row_set, &splits[index]});
        }
        std::vector<NodeRows> child_items;
        std::vector<Backend::SumRequest> sum_requests;
        for (std::size_t index = 0; const std::vector<RowSetHandle>& row_sets :
                                    backend_.partition(requests, Quantizer(root_statistics_.get_weight()))) {
            const MutableNode& node = *items[index].node;
            for (std::size_t branch = 0; branch < row_sets.size(); ++branch) {
                child_items.push_back({branch < node.children.size() ? node.children[branch] : nullptr,
                                       row_sets[branch],
                                       {},
                                       items[index].estimate_index});
                sum_requests.push_back({row_sets[branch], root_statistics_.encoding});
            }
            ++index;
        }
        for (std::size_t index = 0; NodeStatistics& statistics : backend_.compute_statistics(sum_requests)) {
            child_items[index++].statistics = std::move(statistics);
        }
        return child_items;
    }

    /// Shuffles each item's rows and subtree to a worker, which runs a `PruneTask`. `on_result` receives the item, the
    /// response of its batch, and the item's index in that response.
    template <class PruneTask, class OnResult>
    void run_on_workers(std::span<const NodeRows> items, const OnResult& on_result) {
        std::vector<DistributedBackend::ShuffleItem> shuffle_items(items.size());
        std::ranges::transform(items, shuffle_items.begin(), [](const NodeRows& item) {
            return DistributedBackend::ShuffleItem{item.row_set, item.statistics.row_count};
        });
        backend_.shuffle_row_sets(
            shuffle_items,
            [&](std::span<const std::size_t> item_indices) -> WorkerTask {
                PruneTask worker_task;
                worker_task.params = {backend_.dataset(), Quantizer(root_statistics_.get_weight())};
                worker_task.prune_params = params_;
                std::ranges::for_each(item_indices, [&](std::size_t item_index) {
                    worker_task.trees.push_back(MutableTree::to_tree(*items[item_index].node));
                });
                return worker_task;
            },
            [&](std::span<const std::size_t> item_indices, Response response) {
                for (std::size_t index = 0; index < item_indices.size(); ++index) {
                    on_result(items[item_indices[index]], response, index);
                }
            });
    }

    const PessimisticPruneParams& params_;
    const DistributedBackend& backend_;
    NodeStatistics root_statistics_;
    MutableTree mutable_tree_;  ///< Its nodes hold no samples.
    /// The rows of each pruned node whose parent is not pruned yet.
    std::unordered_map<const MutableNode*, RowSetHandle> row_sets_;
    std::unordered_map<const MutableNode*, NodeStatistics> node_statistics_;  ///< Only for large nodes.
};

}  // namespace

Tree prune_distributed(Tree tree, const PessimisticPruneParams& params, const DistributedBackend& backend,
                       const SubtreeTask& root) {
    return DistributedPruner(params, backend, root.statistics).prune(std::move(tree), root.row_set);
}

}  // namespace clearwood::cluster
