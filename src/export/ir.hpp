#pragma once

// The intermediate representation (IR) of all export formats. Lowering resolves surrogates, default branches, missing
// values, unseen levels, costs and thresholds into predicates and leaf outputs, so that the writers do not handle them.

#include "export/predicate.hpp"

#include <vector>

namespace clearwood {

/// One linear piece of a soft threshold. Where `predicate` is true, the fraction is `base_fraction + (x - origin) /
/// width`, and x is the value of `predicate.column`.
struct IrRamp {
    Predicate predicate{};
    double base_fraction = 0;
    double origin = 0;
    double width = 1;
};

struct IrEdge {
    Predicate predicate{};
    std::int32_t child_index = 0;
    double fraction = 0;          ///< Weight of a fractionally routed row, or of a voting rule.
    std::vector<IrRamp> ramps{};  ///< At a soft threshold, replace `fraction` for non-missing values.

    [[nodiscard]] bool has_fraction() const { return fraction > 0 || !ramps.empty(); }
};

/// An internal node, or a leaf if `edges` is empty.
struct IrNode {
    /// A row follows the first edge whose predicate is true. Without fractional routing one always is, so the last edge
    /// needs no test. In a tree, the last edge leads to the deepest subtree; emitting it as the "else" branch keeps the
    /// nesting depth near log2(leaf count).
    std::vector<IrEdge> edges{};
    Predicate fractional_predicate = make_disjunction({});  ///< Matches the rows that are routed fractionally.
    int nesting_depth = 0;                                  ///< Maximum nesting of the emitted tests.

    std::int32_t label = 0;
    std::vector<double> values{};        ///< Class probabilities, or the mean.
    const Equation* equation = nullptr;  ///< If not null, replaces the mean.

    [[nodiscard]] bool is_leaf() const { return edges.empty(); }
    /// Returns the edges of an internal node, without the last one.
    [[nodiscard]] std::span<const IrEdge> get_tested_edges() const { return std::span(edges).first(edges.size() - 1); }
    [[nodiscard]] bool has_fractional_routing() const { return !fractional_predicate.is_always_false(); }
};

/// One ensemble member. An index into `nodes` is also the leaf or rule number that the export reports.
struct IrMember {
    enum class IrKind : std::uint8_t {
        tree,
        weighted_tree,  ///< A tree with fractional routing: predicts the weighted mean of the leaves reached.
        rule_list,      ///< The root has one edge per rule, then an edge to the default rule, node 0.
        voting_rules    ///< As `rule_list`, but predicts the weighted mean of all matching rules, if any match.
    };

    IrKind kind = IrKind::tree;
    std::vector<IrNode> nodes{};
    std::int32_t root_index = 0;

    /// Returns true if every row reaches exactly one leaf.
    [[nodiscard]] bool has_single_leaf_routing() const { return kind == IrKind::tree || kind == IrKind::rule_list; }
    /// Returns the edges of the root, without that of the default rule.
    [[nodiscard]] std::span<const IrEdge> get_rule_edges() const { return nodes[root_index].get_tested_edges(); }
};

/// The result points to the equations of `member`, which must outlive it.
[[nodiscard]] IrMember lower_to_ir(const Member& member, const Model& model);

}  // namespace clearwood
