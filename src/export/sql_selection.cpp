#include "export/sql_selection.hpp"

#include "core/errors.hpp"
#include "core/option_spelling.hpp"
#include "export/sql_expression_writer.hpp"
#include "export/sql_source.hpp"
#include "model/routing.hpp"

#include <ranges>

namespace clearwood {
namespace {

/// Formats the disjunction of the paths from the root to `nodes`.
std::string format_path_filter(const IrMember& ir_member, const std::set<std::int32_t>& nodes,
                               SqlExpressionWriter& sql) {
    std::vector<std::pair<std::int32_t, const Predicate*>> parents(ir_member.nodes.size());
    for (std::int32_t index = 0; index < std::ssize(parents); ++index) {
        for (const IrEdge& edge : ir_member.nodes[index].edges) {
            parents[edge.child_index] = {index, &edge.predicate};
        }
    }
    std::vector<std::string> paths;
    for (const std::int32_t node : nodes) {
        std::vector<Predicate> predicates;
        for (std::int32_t index = node; index > 0; index = parents[index].first) {
            predicates.push_back(*parents[index].second);
        }
        std::ranges::reverse(predicates);
        paths.push_back(
            format_text("/* node {} */ {}", node, sql.format_operand(make_conjunction(std::move(predicates)))));
    }
    return join_operands(std::move(paths), "\n  OR ");
}

std::string format_rule_filter(const IrMember& ir_member, const std::set<std::int32_t>& rules,
                               SqlExpressionWriter& sql) {
    std::string when_clauses;
    for (const IrEdge& edge : ir_member.nodes[ir_member.root_index].edges) {
        when_clauses += format_text("\n    WHEN {} THEN {}", sql.format_predicate(edge.predicate), edge.child_index);
    }
    const auto numbers = std::views::transform(rules, [](std::int32_t rule) { return std::to_string(rule); });
    return format_text("CASE{}\n  END IN ({})", when_clauses, join_strings(std::ranges::to<std::vector>(numbers)));
}

}  // namespace

std::string format_row_selection(const Model& model, const ExportOptions& options, const SqlDialect& dialect) {
    if (model.members.size() > 1) {
        throw_usage_error("{} requires a single tree or rule set, but the model is an ensemble of {} members",
                          format_option("nodes"), model.members.size());
    }
    const bool is_tree = std::holds_alternative<Tree>(model.members.front());
    const Member member =
        is_tree ? remove_fractional_routing(std::get<Tree>(model.members.front())) : model.members.front();
    const IrMember ir_member = lower_to_ir(member, model);
    const std::ptrdiff_t node_count = is_tree ? std::ssize(ir_member.nodes) : ir_member.root_index;
    const std::set<std::int32_t> nodes(std::from_range, options.nodes);
    for (const std::int32_t node : nodes) {
        if (node < 0 || node >= node_count) {
            throw_usage_error("{} contains {}, expected a {} number from 0 to {}", format_option("nodes"), node,
                              is_tree ? "node" : "rule", node_count - 1);
        }
    }
    SqlExpressionWriter sql(model.schema, dialect);
    const std::string filter =
        is_tree ? format_path_filter(ir_member, nodes, sql) : format_rule_filter(ir_member, nodes, sql);
    const std::string select_all = format_text("SELECT t.*\nFROM {} AS t\n", format_table_name(options.table, dialect));
    if (sql.get_inputs().empty()) {
        return format_text("{}WHERE {}\n", select_all, filter);
    }
    // The inputs are converted in a correlated subquery, so that the result has only the table's own columns.
    return format_text("{}WHERE EXISTS (\nSELECT 1\nFROM {} AS t\nWHERE {}\n)\n", select_all,
                       format_sql_source("", model.schema, {}, dialect, sql.get_inputs(), /*is_inlined=*/true), filter);
}

}  // namespace clearwood
