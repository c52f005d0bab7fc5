#include "export/function_writer.hpp"

#include "core/format.hpp"

#include <ranges>
#include <utility>

namespace clearwood {
namespace {

/// Marks the nodes that get their own function: the root; each child of a node with fractional routing, because it is
/// called with either the full or a fractional weight; and enough other nodes to keep functions short, because
/// compilers are very slow on long functions.
std::vector<bool> select_function_roots(const IrMember& ir_member) {
    constexpr std::size_t max_function_node_count = 128;
    std::vector<bool> has_function(ir_member.nodes.size());
    std::vector<std::size_t> inlined_sizes(ir_member.nodes.size(), 1);
    for (std::size_t node_index = inlined_sizes.size(); node_index-- > 0;) {
        for (const IrEdge& edge : ir_member.nodes[node_index].edges) {
            has_function[edge.child_index] = ir_member.nodes[node_index].has_fractional_routing() ||
                                             inlined_sizes[edge.child_index] > max_function_node_count;
            inlined_sizes[node_index] += has_function[edge.child_index] ? 1 : inlined_sizes[edge.child_index];
        }
    }
    has_function[ir_member.root_index] = true;
    return has_function;
}

}  // namespace

template <class... Args>
void FunctionWriter::write_statement(int indent_level, std::string_view pattern, const Args&... args) {
    for (const auto line : std::views::split(pattern, '\n')) {
        output_.append(4 * indent_level, ' ');
        output_ += vformat_text(std::string_view(line), std::make_format_args(args...)) + '\n';
    }
}

std::string FunctionWriter::make_entry_point_name(std::size_t member_index) {
    return format_text("member_{}", member_index + 1);
}

std::string FunctionWriter::make_function_name(std::int32_t node_index) const {
    return node_index == ir_member_->root_index
               ? make_entry_point_name(member_index_)
               : format_text("{}_node_{}", make_entry_point_name(member_index_), node_index);
}

std::string FunctionWriter::format_leaf_node(std::int32_t node_index) {
    const IrNode& leaf = ir_member_->nodes[node_index];
    std::vector<std::string> values(leaf.values.size());
    std::ranges::transform(leaf.values, values.begin(), [&](double value) { return format_number(value); });
    return format_leaf(node_index, leaf,
                       leaf.equation != nullptr ? format_linear_expression(*leaf.equation) : join_strings(values));
}

std::string_view FunctionWriter::get_class_literal(std::int32_t node_index) const {
    return class_literals_.empty() ? std::string_view() : class_literals_[ir_member_->nodes[node_index].label];
}

void FunctionWriter::write_fractional_split(std::int32_t node_index, int indent_level) {
    const std::vector<IrEdge>& edges = ir_member_->nodes[node_index].edges;
    for (const IrEdge& edge : edges) {
        write_statement(indent_level, templates_.begin_if, format_predicate(edge.predicate));
        write_statement(indent_level + 1, templates_.tail_call, make_function_name(edge.child_index));
        write_statement(indent_level, templates_.end_if);
    }
    write_statement(indent_level, templates_.begin_weighted_branches, node_index);
    for (const IrEdge& edge : edges) {
        if (edge.has_fraction()) {
            write_statement(indent_level, templates_.weighted_branch, format_edge_fraction(edge),
                            make_function_name(edge.child_index));
        }
    }
    write_statement(indent_level, templates_.end_weighted_branches, node_index);
}

// The recursion depth is bounded by `IrNode::nesting_depth`.
void FunctionWriter::write_block(std::int32_t node_index, int indent_level) {
    for (; !ir_member_->nodes[node_index].is_leaf();
         node_index = ir_member_->nodes[node_index].edges.back().child_index) {
        const IrNode& node = ir_member_->nodes[node_index];
        if (has_function_[node_index] && node_index != current_function_node_) {
            write_statement(indent_level, templates_.tail_call, make_function_name(node_index));
            return;
        }
        if (node.has_fractional_routing()) {
            write_fractional_split(node_index, indent_level);
            return;
        }
        for (const IrEdge& edge : node.get_tested_edges()) {
            write_statement(indent_level, templates_.begin_if, format_predicate(edge.predicate));
            write_block(edge.child_index, indent_level + 1);
            write_statement(indent_level, templates_.end_if);
        }
    }
    write_statement(indent_level, templates_.return_leaf, format_leaf_node(node_index), get_class_literal(node_index));
}

void FunctionWriter::write_voting_rules() {
    write_statement(1, templates_.begin_votes);
    for (const IrEdge& edge : ir_member_->get_rule_edges()) {
        write_statement(1, templates_.begin_if, format_predicate(edge.predicate));
        write_statement(2, templates_.vote, format_number(edge.fraction), format_leaf_node(edge.child_index),
                        get_class_literal(edge.child_index));
        write_statement(1, templates_.end_if);
    }
    write_statement(1, templates_.end_votes);
    write_statement(1, templates_.return_leaf, format_leaf_node(0), get_class_literal(0));
}

std::string FunctionWriter::format_functions(const IrMember& ir_member, std::size_t member_index) {
    ir_member_ = &ir_member;
    member_index_ = member_index;
    has_function_ = select_function_roots(ir_member);
    for (current_function_node_ = static_cast<std::int32_t>(has_function_.size()) - 1; current_function_node_ >= 0;
         --current_function_node_) {
        if (!has_function_[current_function_node_]) {
            continue;
        }
        write_statement(0, templates_.begin_function, make_function_name(current_function_node_));
        if (ir_member.kind == IrMember::IrKind::voting_rules) {
            write_voting_rules();
        } else {
            write_block(current_function_node_, 1);
        }
        output_ += templates_.end_function;
    }
    return std::exchange(output_, {});
}

}  // namespace clearwood
