#include "search/rollout.hpp"

#include <bit>
#include <cstring>
#include <numeric>
#include <queue>
#include <ranges>

namespace clearwood {
namespace {

/// Further leaves keep no histogram for subtraction, which bounds the memory under a large budget.
constexpr std::size_t max_stored_histogram_count = 128;

/// It exceeds every gain, so a rollout makes all guided splits before any greedy one.
constexpr double guide_bonus = 0x1p32;

std::uint64_t hash_bounds(const ValueBounds& bounds) {
    return mix_bits(mix_bits(std::bit_cast<std::uint64_t>(bounds.low)) + std::bit_cast<std::uint64_t>(bounds.high));
}

}  // namespace

SearchState::Edge& Rollout::merge_into(SearchGraph& graph, std::size_t max_budget) && {
    SearchState::Edge* edge = nullptr;
    for (Node& node : std::views::reverse(nodes)) {
        std::optional<SearchState::Edge> new_edge;
        if (node.split != nullptr) {  // The insertion may destroy the state that owns the split.
            new_edge = {node.split->split,
                        node.split->penalty,
                        {nodes[node.first_child].state, nodes[node.first_child + 1].state}};
        }
        if (node.new_state != nullptr) {
            node.state = graph.insert_state(std::move(node.new_state));
        }
        if (new_edge) {
            edge = node.state->find_edge(new_edge->split);
            edge = edge != nullptr ? edge : &node.state->edges.emplace_back(*new_edge);
            node.state->relax_losses(*edge, max_budget);
        }
    }
    return *edge;
}

SlotHistogram RolloutGrower::acquire_histogram() {
    SlotHistogram histogram;
    if (!free_histograms_.empty()) {
        histogram = std::move(free_histograms_.back());
        free_histograms_.pop_back();
    }
    return histogram;
}

std::span<const std::uint32_t> RolloutGrower::get_rows(std::size_t node) {
    if (!node_data_[0].rows) {
        rows_ = root_->rows;
        node_data_[0].rows = rows_;
    }
    while (!node_data_[node].rows) {
        std::size_t ancestor = node;
        while (!node_data_[ancestor].rows) {
            ancestor = node_data_[ancestor].parent;
        }
        const std::span<std::uint32_t> rows = *node_data_[ancestor].rows;
        const std::size_t left_count = table_.partition_rows(nodes_[ancestor].split->split, rows, scratch_rows_);
        histogram_builder.work_count += 2 * rows.size();
        node_data_[nodes_[ancestor].first_child].rows = rows.first(left_count);
        node_data_[nodes_[ancestor].first_child + 1].rows = rows.subspan(left_count);
    }
    return *node_data_[node].rows;
}

void RolloutGrower::add_children(std::size_t parent) {
    const SearchState& state = *nodes_[parent].state;
    const StateSplit& split = *nodes_[parent].split;
    const std::vector<int>& directions = objective_.input.params.monotonic_directions;
    const bool is_cut = split.split.slot + 1 != table_.get_columns()[split.split.column].bin_count;
    const int direction = directions.empty() || !is_cut ? 0 : directions[split.split.column];
    nodes_[parent].first_child = nodes_.size();
    for (std::int32_t branch = 0; branch < 2; ++branch) {
        ValueBounds bounds = state.bounds;
        if (direction != 0) {
            bounds = bounds.divide_at(std::midpoint(SearchObjective::compute_value(split.left_sums[0]),
                                                    SearchObjective::compute_value(state.sums[0] - split.left_sums[0])),
                                      direction, branch);
        }
        const std::uint64_t key =
            state.key + split.split.hash_branch(branch) + hash_bounds(bounds) - hash_bounds(state.bounds);
        Rollout::Node child{graph_.find_state(key)};
        if (child.state == nullptr || !child.state->is_scanned) {
            child.new_state = std::make_unique<SearchState>(key, state.depth + 1, bounds, split.left_sums);
            child.state = child.new_state.get();
            for (std::size_t group = 0; branch == 1 && group < state.sums.size(); ++group) {
                child.state->sums[group] = state.sums[group] - split.left_sums[group];
            }
            child.state->losses = {objective_.compute_leaf_loss(child.state->sums, bounds)};
            child.state->is_scanned = !scanner.can_split(*child.state);
        }
        NodeData data{parent};
        if (!child.state->is_scanned || child.state->greedy_split) {
            if (parent == 0) {
                data.guide = get_guide(candidate_->guide_indices[branch]);
            } else if (const SearchTreeNode* guide = node_data_[parent].guide) {
                data.guide = get_guide(guide->first_child + branch);
            }
        }
        nodes_.push_back(std::move(child));
        node_data_.push_back(std::move(data));
    }
}

/// Returns null if there is no guide tree, or if its node `index` is a leaf.
const SearchTreeNode* RolloutGrower::get_guide(std::size_t index) const {
    const std::span<const SearchTreeNode> tree = candidate_->guide_tree;
    return !tree.empty() && tree[index].split != nullptr ? &tree[index] : nullptr;
}

/// An invalid split sends all or most rows to one side, so the guide continues on the side of any one row.
void RolloutGrower::follow_guide(std::size_t node) {
    for (const SearchTreeNode*& guide = node_data_[node].guide; guide != nullptr;) {
        if (std::optional<StateSplit> split = scanner.score_split(*guide->split)) {
            node_data_[node].guided_split = &guided_splits_.emplace_front(*std::move(split));
            return;
        }
        guide = get_guide(guide->first_child + table_.find_branch(*guide->split, get_rows(node).front()));
    }
}

void RolloutGrower::scan_children(std::size_t parent) {
    std::size_t smaller = nodes_[parent].first_child;
    std::size_t larger = smaller + 1;
    const auto needs_scan = [&](std::size_t node) {
        return !nodes_[node].state->is_scanned || node_data_[node].guide != nullptr;
    };
    if (!needs_scan(smaller) && !needs_scan(larger)) {
        return;
    }
    if (get_rows(smaller).size() > get_rows(larger).size()) {
        std::swap(smaller, larger);
    }
    const auto build_histogram = [&](std::size_t node) {
        node_data_[node].histogram = acquire_histogram();
        histogram_builder.build_histogram(node_data_[node].histogram, *nodes_[node].state, get_rows(node));
    };
    if (parent == 0) {
        node_data_[0].histogram = acquire_histogram();
        node_data_[0].histogram.resize(root_->histogram.size());
        std::memcpy(node_data_[0].histogram.data(), root_->histogram.data(), std::span(root_->histogram).size_bytes());
    }
    if (!node_data_[parent].histogram.empty()) {
        build_histogram(smaller);
        node_data_[larger].histogram.swap(node_data_[parent].histogram);
        histogram_builder.subtract_histogram(node_data_[larger].histogram, node_data_[smaller].histogram,
                                             *nodes_[smaller].state);
    }
    for (const std::size_t node : {smaller, larger}) {
        if (SearchState& state = *nodes_[node].state; needs_scan(node)) {
            if (node_data_[node].histogram.empty()) {
                build_histogram(node);
            }
            scanner.scan_state(state, node_data_[node].histogram);
            if (!state.is_scanned) {  // The rollout then owns the state.
                state.greedy_split = scanner.find_greedy_split();
                state.is_scanned = true;
            }
            follow_guide(node);
        }
    }
}

Rollout RolloutGrower::grow(const MaterializedState& root, const RolloutCandidate& candidate, std::size_t leaf_count) {
    candidate_ = &candidate;
    root_ = &root;
    nodes_.reserve(2 * leaf_count);
    nodes_.push_back({root.state});
    node_data_.emplace_back();
    std::priority_queue<std::tuple<double, std::size_t, const StateSplit*>> leaves;
    leaves.emplace(0, 0, &candidate);
    for (std::size_t count = 2; count <= leaf_count && !leaves.empty(); ++count) {
        const auto [gain, node, split] = leaves.top();
        leaves.pop();
        nodes_[node].split = split;
        add_children(node);
        if (count < leaf_count) {
            scan_children(node);
        }
        for (const std::size_t child : {nodes_.size() - 2, nodes_.size() - 1}) {
            if (const StateSplit* guided_split = node_data_[child].guided_split) {
                leaves.emplace(guided_split->gain + guide_bonus, child, guided_split);
            } else if (const std::optional<StateSplit>& greedy_split = nodes_[child].state->greedy_split) {
                leaves.emplace(greedy_split->gain, child, &*greedy_split);
            }
            if (SlotHistogram& histogram = node_data_[child].histogram;
                (leaves.size() > max_stored_histogram_count || !nodes_[child].state->greedy_split) &&
                !histogram.empty()) {
                free_histograms_.push_back(std::exchange(histogram, {}));
            }
        }
    }
    for (NodeData& data : node_data_) {
        if (!data.histogram.empty()) {
            free_histograms_.push_back(std::move(data.histogram));
        }
    }
    node_data_.clear();
    return {std::exchange(nodes_, {}), std::exchange(guided_splits_, {})};
}

}  // namespace clearwood
