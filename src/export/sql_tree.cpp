#include "export/sql_tree.hpp"

#include "core/format.hpp"
#include "core/number_format.hpp"

namespace clearwood {
namespace {

/// Returns, for each node, the expression that all leaves of its subtree have in common, or an empty string. If
/// `keep_fractional_splits` is true, a node with fractional routing is never collapsed.
std::vector<std::string> compute_uniform_values(const IrMember& ir_member, LeafValueFormatter format_value,
                                                bool keep_fractional_splits) {
    std::vector<std::string> uniform_values(ir_member.nodes.size());
    for (std::int32_t node_index = 0; node_index < std::ssize(uniform_values); ++node_index) {
        uniform_values[node_index] = ir_member.nodes[node_index].is_leaf() ? format_value(node_index) : "";
    }
    for (std::size_t node_index = uniform_values.size(); node_index-- > 0;) {
        const IrNode& node = ir_member.nodes[node_index];
        const auto equals_first_child = [&](const IrEdge& edge) {
            return uniform_values[edge.child_index] == uniform_values[node.edges.front().child_index];
        };
        if (!node.is_leaf() && !(keep_fractional_splits && node.has_fractional_routing()) &&
            std::ranges::all_of(node.edges, equals_first_child)) {
            uniform_values[node_index] = uniform_values[node.edges.front().child_index];
        }
    }
    return uniform_values;
}

struct CaseWriter {
    static constexpr int max_nesting_depth = 6;

    const IrMember& ir_member;
    SqlExpressionWriter& sql;
    LeafValueFormatter format_value;
    std::vector<std::string> uniform_values =
        compute_uniform_values(ir_member, format_value, /*keep_fractional_splits=*/true);
    std::string output{};

    void write_line(int depth, std::string_view text) { output.append("\n").append(2 * depth + 2, ' ').append(text); }

    void write_case(std::int32_t node_index, int depth) {
        if (!uniform_values[node_index].empty()) {
            output += uniform_values[node_index];
            return;
        }
        output += "CASE";
        write_when_clauses(node_index, "", depth + 1);
        write_line(depth, "END");
    }

    /// Writes the WHEN clauses of a subtree, each prefixed with the conditions in `guard`. A child whose nesting depth
    /// exceeds `max_nesting_depth` is flattened into the current CASE.
    void write_when_clauses(std::int32_t node_index, const std::string& guard, int depth) {
        const auto format_guarded = [&](const Predicate& predicate) { return guard + sql.format_operand(predicate); };
        const auto open_when_clause = [&](const Predicate& predicate) {
            write_line(depth, format_text("WHEN {} THEN ",
                                          guard.empty() ? sql.format_predicate(predicate) : format_guarded(predicate)));
        };
        for (; uniform_values[node_index].empty(); node_index = ir_member.nodes[node_index].edges.back().child_index) {
            const IrNode& node = ir_member.nodes[node_index];
            if (node.has_fractional_routing()) {
                open_when_clause(node.fractional_predicate);
                output += format_value(node_index);
            }
            for (const IrEdge& edge : node.get_tested_edges()) {
                if (ir_member.nodes[edge.child_index].nesting_depth > max_nesting_depth) {
                    write_when_clauses(edge.child_index, format_guarded(edge.predicate) + " AND ", depth);
                } else {
                    open_when_clause(edge.predicate);
                    write_case(edge.child_index, depth);
                }
            }
        }
        write_line(depth,
                   (guard.empty() ? "ELSE " : format_text("WHEN {}1 = 1 THEN ", guard)) + uniform_values[node_index]);
    }
};

/// Writes each node as `(deepest subtree) * fraction + (other subtrees)`, as in Horner's rule. The deepest subtree then
/// takes one entry of the SQL parser's stack, and each other subtree, which is inside a CASE, takes `guard_stack_depth`
/// entries.
struct WeightedSumWriter {
    static constexpr int guard_stack_depth = 10;
    static constexpr int max_stack_depth = 50;  ///< A subtree that needs more is expanded into a sum over paths.

    /// The conditions under which a row reaches a subtree, and the factors of its weight there.
    struct Path {
        std::vector<std::string> guards{};
        std::vector<std::string> factors{};
    };

    const IrMember& ir_member;
    SqlExpressionWriter& sql;
    LeafValueFormatter format_value;
    std::vector<std::string> uniform_values =
        compute_uniform_values(ir_member, format_value, /*keep_fractional_splits=*/false);
    std::string zero = sql.format_number(0);

    [[nodiscard]] Path extend_path(Path path, const IrNode& node, const IrEdge& edge) const {
        if (!node.has_fractional_routing() || !edge.has_fraction()) {
            path.guards.push_back(sql.format_operand(edge.predicate));
            return path;
        }
        path.guards.push_back(format_text("({} OR {})", sql.format_operand(edge.predicate),
                                          sql.format_cached_predicate(node.fractional_predicate)));
        path.factors.push_back(sql.format_conditional(sql.format_predicate(edge.predicate), sql.format_number(1),
                                                      sql.format_edge_fraction(edge)));
        return path;
    }

    [[nodiscard]] bool is_constant(const IrEdge& edge) const {
        return edge.ramps.empty() && parse_double(uniform_values[edge.child_index]);
    }

    /// Formats one CASE for all edges of `node` that lead to constants, whose weighted mean is also a constant. Returns
    /// an empty string if all those constants are zero.
    [[nodiscard]] std::string format_constant_edges(const IrNode& node) const {
        std::string when_clauses;
        double weighted_mean = 0;
        for (const IrEdge& edge : node.edges) {
            if (is_constant(edge) && uniform_values[edge.child_index] != zero) {
                when_clauses += format_text(" WHEN {} THEN {}", sql.format_predicate(edge.predicate),
                                            uniform_values[edge.child_index]);
                weighted_mean += edge.fraction * *parse_double(uniform_values[edge.child_index]);
            }
        }
        if (node.has_fractional_routing() && weighted_mean != 0) {
            when_clauses += format_text(" WHEN {} THEN {}", sql.format_cached_predicate(node.fractional_predicate),
                                        sql.format_number(weighted_mean));
        }
        return when_clauses.empty() ? "" : format_text("CASE{} ELSE {} END", when_clauses, zero);
    }

    [[nodiscard]] std::string format_guarded_term(Path path, const std::string& value) const {
        if (path.guards.empty()) {
            return value;
        }
        path.factors.insert(path.factors.begin(), '(' + value + ')');
        return sql.format_conditional(join_operands(std::move(path.guards), " AND "),
                                      join_operands(std::move(path.factors), " * "), zero);
    }

    [[nodiscard]] std::string format_subtree(std::int32_t node_index) const {
        if (!uniform_values[node_index].empty()) {
            return uniform_values[node_index];
        }
        const IrNode& node = ir_member.nodes[node_index];
        std::vector<std::string> terms{format_constant_edges(node)};
        for (const IrEdge& edge : node.get_tested_edges()) {
            if (!is_constant(edge)) {
                terms.push_back(format_guarded_term(extend_path({}, node, edge), format_subtree(edge.child_index)));
            }
        }
        std::erase(terms, "");
        const IrEdge& last_edge = node.edges.back();
        if (is_constant(last_edge)) {
            return join_operands(std::move(terms), " + ");
        }
        const std::string fractional_clause =
            node.has_fractional_routing() && last_edge.has_fraction()
                ? format_text(" WHEN {} THEN {}", sql.format_cached_predicate(node.fractional_predicate),
                              sql.format_edge_fraction(last_edge))
                : "";
        const std::string deepest_term =
            format_text("({}) * CASE WHEN {} THEN {}{} ELSE {} END", format_subtree(last_edge.child_index),
                        sql.format_predicate(last_edge.predicate), sql.format_number(1), fractional_clause, zero);
        return terms.empty() ? deepest_term
                             : format_text("{}\n    + ({})", deepest_term, join_operands(std::move(terms), " + "));
    }

    /// Returns, by node, the parser stack depth that `format_subtree` needs.
    [[nodiscard]] std::vector<int> compute_stack_depths() const {
        std::vector<int> stack_depths(uniform_values.size());
        for (std::size_t node_index = stack_depths.size(); node_index-- > 0;) {
            const std::vector<IrEdge>& edges = ir_member.nodes[node_index].edges;
            for (std::size_t edge_index = 0; uniform_values[node_index].empty() && edge_index < edges.size();
                 ++edge_index) {
                stack_depths[node_index] =
                    std::max(stack_depths[node_index], stack_depths[edges[edge_index].child_index] +
                                                           (edge_index + 1 == edges.size() ? 1 : guard_stack_depth));
            }
        }
        return stack_depths;
    }

    [[nodiscard]] std::string format_sum() const {
        const std::vector<int> stack_depths = compute_stack_depths();
        std::vector<std::string> terms;
        for (std::vector<std::pair<std::int32_t, Path>> stack{{ir_member.root_index, {}}}; !stack.empty();) {
            auto [node_index, path] = std::move(stack.back());
            stack.pop_back();
            if (stack_depths[node_index] <= max_stack_depth) {
                terms.push_back(format_guarded_term(std::move(path), format_subtree(node_index)));
                continue;
            }
            if (const std::string when_clauses = format_constant_edges(ir_member.nodes[node_index]);
                !when_clauses.empty()) {
                terms.push_back(format_guarded_term(path, when_clauses));
            }
            for (const IrEdge& edge : ir_member.nodes[node_index].edges) {
                if (!is_constant(edge)) {
                    stack.emplace_back(edge.child_index, extend_path(path, ir_member.nodes[node_index], edge));
                }
            }
        }
        return join_operands(std::move(terms), "\n    + ");
    }
};

}  // namespace

std::string format_case_expression(const IrMember& ir_member, SqlExpressionWriter& sql,
                                   LeafValueFormatter format_value) {
    CaseWriter writer{ir_member, sql, format_value};
    writer.write_case(ir_member.root_index, 0);
    return std::move(writer.output);
}

std::string format_weighted_sum(const IrMember& ir_member, SqlExpressionWriter& sql, LeafValueFormatter format_value) {
    return WeightedSumWriter{ir_member, sql, format_value}.format_sum();
}

}  // namespace clearwood
