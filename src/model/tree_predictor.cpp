#include "model/tree_predictor.hpp"

#include "model/leaf_prediction.hpp"

#include <ranges>

namespace clearwood {

TreePredictor::TreePredictor(const Tree& tree, const Model& model)
    : tree_(&tree),
      model_(&model),
      output_count_(std::max<std::size_t>(model.schema.classes(), 1)),
      entry_indices_(tree.nodes.size()),
      labels_(tree.nodes.size(), -1),
      predictions_(tree.nodes.size() * output_count_) {
    flat_nodes_.reserve(tree.nodes.size() + tree.splits.size());
    const Node& root = tree.nodes.front();
    const auto dummy_column = static_cast<std::uint32_t>(root.is_leaf() ? 0 : tree.split_of(root).test.column);
    for (std::uint32_t index = 0; index < tree.nodes.size(); ++index) {
        flat_nodes_.push_back({0, dummy_column, {index, index, index}});
    }
    for (auto index = static_cast<std::uint32_t>(tree.nodes.size()); index-- > 0;) {
        const Node& node = tree.nodes[index];
        std::uint32_t entry_index = index;
        if (!node.is_leaf()) {
            const Split& split = tree.split_of(node);
            if (split.fallback != undecided) {
                entry_index = entry_indices_[node.first_child + split.fallback];
            } else {
                branch_fractions_.resize(tree.nodes.size());
                std::ranges::copy(compute_branch_fractions(tree, node), &branch_fractions_[node.first_child]);
            }
            for (std::size_t rank = split.surrogates.size() + 1; rank-- > 0;) {
                entry_index = compile_test(get_test(split, rank), node.first_child, entry_index);
            }
            if (split.band) {  // A value inside the soft threshold stops at this node; any other proceeds to the test.
                const auto column = static_cast<std::uint32_t>(split.test.column);
                const auto upper_test_index = static_cast<std::uint32_t>(flat_nodes_.size());
                flat_nodes_.push_back(
                    {std::nextafter(split.band->high, -infinity), column, {index, entry_index, entry_index}});
                flat_nodes_.push_back({split.band->low, column, {entry_index, upper_test_index, entry_index}});
                entry_index = upper_test_index + 1;
            }
        } else if (model.schema.classifies()) {
            const std::span probabilities = std::span(predictions_).subspan(index * output_count_, output_count_);
            for (std::size_t label = 0; label < output_count_; ++label) {
                probabilities[label] = node.output.probability(label);
            }
            labels_[index] = choose_member_label(probabilities, model);
        } else if (node.equation < 0) {
            predictions_[index] = node.output.mean;
            labels_[index] = 0;
        }
        depends_on_row_ |=
            node.is_leaf() ? labels_[index] < 0 : tree.split_of(node).fallback == undecided || tree.split_of(node).band;
        entry_indices_[index] = entry_index;
    }
    build_jump_tables();
}

void TreePredictor::build_jump_tables() {
    constexpr std::size_t max_levels_per_interval = 16;  // Bounds the memory by twice that of the flat nodes.
    JumpTables tables;
    double step_count = 0;
    double saved_step_count = 0;
    for (const auto [node, entry_index] : std::views::zip(tree_->nodes, entry_indices_)) {
        if (node.is_leaf()) {
            continue;
        }
        const Test& test = tree_->split_of(node).test;
        const Field& field = model_->schema.inputs[test.column];
        const std::vector<Interval> intervals =
            test.levels.empty() ? std::vector<Interval>() : to_intervals(test, field);
        const double depth = std::log2(std::max(intervals.size(), 2UZ));
        step_count += node.output.weight * depth;
        if (depth == 1 || field.levels.size() > max_levels_per_interval * intervals.size()) {
            continue;
        }
        saved_step_count += node.output.weight * (depth - 1);
        const std::size_t offset = tables.targets.size();
        tables.ranges.resize(flat_nodes_.size());
        tables.ranges[entry_index] = {static_cast<std::uint32_t>(offset),
                                      static_cast<std::uint32_t>(field.levels.size())};
        for (const auto [high, branch] : intervals) {
            tables.targets.resize(
                offset + static_cast<std::size_t>(std::min(high + 1, static_cast<double>(field.levels.size()))),
                branch == undecided ? 0 : entry_indices_[node.first_child + branch]);
        }
        tables.targets.push_back(0);
    }
    if (2 * saved_step_count > step_count) {
        jump_tables_ = std::move(tables);
    }
}

std::uint32_t TreePredictor::compile_test(const Test& test, std::int32_t first_child, std::uint32_t fallback_index) {
    const auto get_target = [&](std::int32_t branch) {
        return branch == undecided ? fallback_index : entry_indices_[first_child + branch];
    };
    struct IntervalTarget {
        double high;
        std::uint32_t target;
    };
    std::vector<IntervalTarget> intervals;
    for (const Interval& interval : to_intervals(test, model_->schema.inputs[test.column])) {
        intervals.push_back({interval.high, get_target(interval.branch)});
    }
    if (intervals.size() == 1) {  // One flat node is still required, to route missing values.
        intervals.push_back(intervals.front());
    }
    // Merging adjacent intervals pairwise, level by level, builds a balanced binary search tree.
    while (intervals.size() > 1) {
        for (std::size_t left = 0; left < intervals.size(); left += 2) {
            if (left + 1 == intervals.size()) {
                intervals[left / 2] = intervals[left];
                break;
            }
            flat_nodes_.push_back({intervals[left].high,
                                   static_cast<std::uint32_t>(test.column),
                                   {intervals[left].target, intervals[left + 1].target, get_target(test.missing)}});
            intervals[left / 2] = {intervals[left + 1].high, static_cast<std::uint32_t>(flat_nodes_.size()) - 1};
        }
        intervals.resize((intervals.size() + 1) / 2);
    }
    return intervals.front().target;
}

void TreePredictor::predict_weighted(const RowBlock& block, std::size_t row, std::uint32_t terminal_index,
                                     const PredictionBuffers& out) const {
    thread_local std::vector<double> sum;
    thread_local std::vector<std::pair<std::uint32_t, double>> stack;
    sum.assign(output_count_, 0);
    stack.assign({{terminal_index, 1}});
    const auto get_value = block.get_row(row);
    while (!stack.empty()) {
        auto [target, weight] = stack.back();
        stack.pop_back();
        while (!is_terminal(target)) {
            target = flat_nodes_[target].get_next_index(get_value(flat_nodes_[target].get_column()));
        }
        const Node& node = tree_->nodes[target];
        if (!node.is_leaf()) {
            const Split& split = tree_->split_of(node);
            const double value = get_value(split.test.column);
            const auto soft_fractions = is_within_soft_threshold(split, value)
                                            ? compute_branch_fractions(*tree_, node, value)
                                            : std::vector<double>();
            const auto fractions = soft_fractions.empty()
                                       ? std::span(branch_fractions_).subspan(node.first_child, split.arity)
                                       : soft_fractions;
            for (std::size_t branch = fractions.size(); branch-- > 0;) {
                if (fractions[branch] > 0) {
                    stack.emplace_back(entry_indices_[node.first_child + branch], weight * fractions[branch]);
                }
            }
        } else if (const Equation* equation = get_equation(*tree_, node)) {
            sum[0] += weight * evaluate_equation(*equation, model_->schema, get_value);
        } else {
            for (std::size_t label = 0; label < output_count_; ++label) {
                sum[label] += weight * predictions_[target * output_count_ + label];
            }
        }
    }
    if (!out.labels.empty()) {
        out.labels[row] = choose_member_label(sum, *model_);
    }
    if (const std::span predictions = out.numbers.empty() ? out.probabilities : out.numbers; !predictions.empty()) {
        std::ranges::copy(sum, &predictions[row * output_count_]);
    }
}

void TreePredictor::predict(const RowBlock& block, const PredictionBuffers& out) const {
    std::array<std::uint32_t, RowBlock::max_rows> terminal_indices;
    traverse_flat_tree(flat_nodes_, jump_tables_, static_cast<std::uint32_t>(entry_indices_.size()), get_root_index(),
                       block, terminal_indices.data());
    const std::span nodes = std::span(terminal_indices).first(block.row_count);
    if (!out.leaves.empty()) {
        std::ranges::copy(nodes, out.leaves.begin());
    }
    if (!out.labels.empty()) {
        std::ranges::transform(nodes, out.labels.begin(), [&](std::uint32_t node) { return labels_[node]; });
    }
    const std::span predictions = out.numbers.empty() ? out.probabilities : out.numbers;
    for (std::size_t row = 0; !predictions.empty() && row < nodes.size(); ++row) {
        for (std::size_t output = 0; output < output_count_; ++output) {
            predictions[row * output_count_ + output] = predictions_[nodes[row] * output_count_ + output];
        }
    }
    for (std::size_t row = 0; depends_on_row_ && row < nodes.size(); ++row) {
        if (labels_[nodes[row]] < 0) {
            predict_weighted(block, row, nodes[row], out);
        }
    }
}

}  // namespace clearwood
