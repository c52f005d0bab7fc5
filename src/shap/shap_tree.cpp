#include "shap/shap_tree.hpp"

#include "core/errors.hpp"
#include "core/option_spelling.hpp"
#include "model/leaf_prediction.hpp"

#include <clearwood/describe.hpp>

#include <numbers>
#include <ranges>

namespace clearwood {
namespace {

/// TreeSHAP needs a prediction that is a sum of constants, each multiplied by one factor per column.
const Tree& get_explainable_tree(const Model& model) {
    constexpr std::string_view prefix = "SHAP values and reason codes cannot be computed exactly for";
    if (model.members.size() != 1) {
        throw_usage_error("{} an ensemble of {} members; train a single tree, with {}", prefix, model.members.size(),
                          format_option("trials", "1"));
    }
    const auto* tree = std::get_if<Tree>(&model.members.front());
    if (tree == nullptr) {
        throw_usage_error("{} a rule set; train a tree", prefix);
    }
    if (std::ranges::any_of(tree->splits, [](const Split& split) { return !split.surrogates.empty(); })) {
        throw_usage_error("{} a tree with surrogate splits, which depend on several columns; train with {}", prefix,
                          format_option("missing", "branch"));
    }
    if (std::ranges::any_of(tree->nodes, [&](const Node& node) {
            return node.is_leaf() && node.equation >= 0 && !get_equation(*tree, node)->terms.empty();
        })) {
        throw_usage_error("{} an M5 tree with linear models in its leaves; train with {}", prefix,
                          format_option("leaf_model", "mean"));
    }
    return *tree;
}

/// Returns the rule of `count` nodes, which is exact up to degree 2 `count` - 1. Newton's method finds the roots of the
/// Legendre polynomial, and converges quadratically from this estimate.
std::vector<QuadratureNode> make_gauss_legendre_rule(unsigned count) {
    constexpr int iteration_count = 6;
    std::vector<QuadratureNode> nodes;
    for (unsigned index = 0; index < count; ++index) {
        double root = std::cos(std::numbers::pi * (index + 0.75) / (count + 0.5));
        double derivative = 0;
        for (int iteration = 0; iteration < iteration_count; ++iteration) {
            const double value = std::legendre(count, root);
            derivative = count * (root * value - std::legendre(count - 1, root)) / (root * root - 1);
            root -= value / derivative;
        }
        nodes.push_back({(1 - root) / 2, 1 / ((1 - root * root) * derivative * derivative)});
    }
    return nodes;
}

ShapSplit compile_split(const Tree& tree, const Node& node, const Schema& schema, std::uint32_t slot) {
    const Split& split = tree.split_of(node);
    const Field& field = schema.inputs[split.test.column];
    const auto get_branch = [&](double value) {
        return find_branch(split, schema, [value](std::int32_t /*column*/) { return value; });
    };
    ShapSplit compiled{.node = &node, .slot = slot};
    if (split.band) {
        return compiled;
    }
    if (!field.has_levels() && split.test.cuts.size() == 1) {
        compiled.is_single_cut = true;
        compiled.cut = split.test.cuts.front();
        compiled.low_branch = get_branch(-infinity);
        compiled.high_branch = get_branch(infinity);
        compiled.missing_branch = get_branch(blank);
    } else if (field.levels.size() <= 128 + 8 * split.test.levels.size()) {  // Memory stays linear in the model's size.
        for (std::size_t level = 0; level < field.levels.size(); ++level) {
            compiled.branch_by_level.push_back(get_branch(static_cast<double>(level)));
        }
    }
    return compiled;
}

double get_leaf_value(const Tree& tree, const Node& leaf, const Schema& schema, std::size_t output) {
    if (schema.classifies()) {
        return leaf.output.probability(output);
    }
    const Equation* equation = get_equation(tree, leaf);
    return equation != nullptr ? std::clamp(equation->intercept, equation->low, equation->high) : leaf.output.mean;
}

/// Returns the mean of the leaves' predictions, weighted by the product of the branch fractions on their paths.
std::vector<double> compute_expected_value(const Tree& tree, const Schema& schema) {
    std::vector<double> expected_value(std::max<std::size_t>(schema.classes(), 1));
    std::vector<double> covers(tree.nodes.size());
    covers.front() = 1;
    for (const auto& [node, cover] : std::views::zip(tree.nodes, covers)) {
        if (node.is_leaf()) {
            for (std::size_t output = 0; output < expected_value.size(); ++output) {
                expected_value[output] += cover * get_leaf_value(tree, node, schema, output);
            }
        } else {
            for (std::int32_t child = node.first_child; const double fraction : compute_branch_fractions(tree, node)) {
                covers[child++] = cover * fraction;
            }
        }
    }
    return expected_value;
}

}  // namespace

ShapTree::ShapTree(const Model& source) : model(&source) {
    const Tree& tree = get_explainable_tree(source);
    expected_value = compute_expected_value(tree, source.schema);
    channel_count = expected_value.size() == 2 ? 1 : expected_value.size();
    for (const auto [column, is_used] : std::views::enumerate(used_columns(source))) {
        if (is_used) {
            columns.push_back(static_cast<std::int32_t>(column));
        }
    }
    quadrature = make_gauss_legendre_rule((compile_traversal(tree) + 1) / 2);
}

unsigned ShapTree::compile_traversal(const Tree& tree) {
    const Schema& schema = model->schema;
    struct PathNode {
        const Node* node;
        ShapStep edge;          ///< From its parent. The root has depth 0 and cover 1.
        unsigned column_count;  ///< The number of distinct columns on the edges down to it.
        std::vector<double> branch_fractions;
        std::int32_t next_branch = 0;
    };
    std::vector<PathNode> path;
    std::vector<std::uint32_t> depth_by_slot(columns.size());  // Of the path's last edge on each column.
    const auto push_node = [&](const Node& node, const ShapStep& edge, unsigned column_count) {
        const auto slot = std::ranges::lower_bound(columns, tree.split_of(node).test.column) - columns.begin();
        splits.push_back(compile_split(tree, node, schema, static_cast<std::uint32_t>(slot)));
        depth_by_slot[edge.slot] = edge.depth;
        path.push_back({&node, edge, column_count, compute_branch_fractions(tree, node)});
    };
    if (!tree.nodes.front().is_leaf()) {
        push_node(tree.nodes.front(), {ShapStep::Kind::descend, 0, 0, 0, 0, 0, 1, 1, 1}, 0);
    }
    unsigned max_column_count = 0;
    while (!path.empty()) {
        PathNode& parent = path.back();
        if (parent.next_branch == std::ssize(parent.branch_fractions)) {
            if (parent.edge.depth > 0) {
                steps.emplace_back(parent.edge).kind = ShapStep::Kind::ascend;
            }
            depth_by_slot[parent.edge.slot] = parent.edge.previous_depth;
            path.pop_back();
            continue;
        }
        const std::int32_t branch = parent.next_branch++;
        const Node& child = tree.nodes[parent.node->first_child + branch];
        const std::uint32_t slot = splits[parent.edge.index].slot;
        const double previous_cover = path[depth_by_slot[slot]].edge.cover;
        const ShapStep& edge = steps.emplace_back(ShapStep{
            .kind = child.is_leaf() ? ShapStep::Kind::leaf : ShapStep::Kind::descend,
            .depth = static_cast<std::uint32_t>(path.size()),
            .previous_depth = depth_by_slot[slot],
            .slot = slot,
            .index = static_cast<std::uint32_t>(child.is_leaf() ? leaf_values.size() / channel_count : splits.size()),
            .branch = branch,
            .branch_fraction = parent.branch_fractions[branch],
            .cover = previous_cover * parent.branch_fractions[branch],
            .previous_cover = previous_cover});
        const unsigned column_count = parent.column_count + (edge.previous_depth == 0 ? 1 : 0);
        max_column_count = std::max(max_column_count, column_count);
        max_depth = std::max(max_depth, path.size());
        if (child.is_leaf()) {
            for (std::size_t channel = 0; channel < channel_count; ++channel) {
                leaf_values.push_back(get_leaf_value(tree, child, schema, channel) - expected_value[channel]);
            }
        } else {
            push_node(child, edge, column_count);
        }
    }
    return max_column_count;
}

double ShapTree::find_fractional_branch(const ShapSplit& split, double value) const {
    const Tree& tree = std::get<Tree>(model->members.front());
    const Split& source = tree.split_of(*split.node);
    return is_within_soft_threshold(source, value)
               ? compute_branch_fractions(tree, *split.node, value)[1]
               : find_branch(source, model->schema, [value](std::int32_t /*column*/) { return value; });
}

}  // namespace clearwood
