#include "render/diagram.hpp"

#include "core/errors.hpp"
#include "core/number_format.hpp"
#include "core/option_spelling.hpp"
#include "core/text.hpp"
#include "model/condition_format.hpp"
#include "model/conditions.hpp"
#include "model/leaf_prediction.hpp"
#include "model/output_statistics.hpp"
#include "model/significance_format.hpp"
#include "render/diagram_colors.hpp"
#include "render/footnotes.hpp"
#include "render/model_title.hpp"
#include "render/text_layout.hpp"
#include "render/visible_nodes.hpp"

#include <ranges>
#include <utility>

namespace clearwood {
namespace {

constexpr std::size_t max_diagram_levels = 10;
constexpr std::size_t max_diagram_terms = 4;
constexpr std::size_t max_auto_top_down_leaves = 16;

class DiagramBuilder {
public:
    DiagramBuilder(const Model& model, const DiagramLimits& limits)
        : model_(model), limits_(limits), root_output_(get_root_output(model.members[limits.member_index])) {
        diagram_.title = format_model_title(model);
        diagram_.event_class = find_event_class(model);
        if (model.members.size() > 1) {
            add_footnote(format_text("This is member {} of {}; the prediction combines all of them.",
                                     limits.member_index + 1, model.members.size()));
        }
        if (!model.costs.empty()) {
            add_footnote("The predicted class minimizes the expected cost, and may not be the most probable one.");
        }
        for (const std::string& text :
             {describe_decision_threshold(model), describe_leaf_values(model), describe_missing_codes(model)}) {
            for (const auto line : std::views::split(text, '\n')) {
                add_footnote(std::string_view(line));
            }
        }
    }

    Diagram build() && {
        std::visit([this](const auto& member) { add_member(member); }, model_.members[limits_.member_index]);
        assign_diagram_colors(diagram_, model_);
        if (!model_.schema.classifies()) {
            add_footnote("Each bar shows the mean ± one standard deviation, on the same scale in every node.");
        }
        return std::move(diagram_);
    }

private:
    void add_footnote(std::string_view footnote) {
        if (!std::ranges::contains(diagram_.footnotes, footnote)) {
            diagram_.footnotes.emplace_back(footnote);
        }
    }

    /// Rounds the coefficients and keeps the first `max_diagram_terms` terms, with numeric terms before indicators.
    std::string format_short_equation(const Equation& equation) {
        add_footnote("Equations are rounded and truncated; the printed model has them in full.");
        std::vector<Term> terms = equation.terms;
        std::ranges::stable_partition(terms, [](const Term& term) { return term.levels.empty(); });
        std::string text =
            escape_control_characters(model_.schema.target.name) + " = " + format_significant(equation.intercept);
        for (Term& term : std::span(terms).first(std::min(max_diagram_terms, terms.size()))) {
            term.coefficient = parse_double(format_significant(term.coefficient)).value_or(term.coefficient);
            text += ' ' + make_non_breaking(format_term(term, model_.schema));
        }
        const double omitted_count = static_cast<double>(equation.terms.size()) - max_diagram_terms;
        return omitted_count > 0
                   ? text + ' ' + make_non_breaking("+ " + format_count_noun(omitted_count, "more term", "more terms"))
                   : text;
    }

    [[nodiscard]] std::string get_class_name(std::int32_t label) const {
        return escape_control_characters(model_.schema.target.levels[label]);
    }

    void describe_events(DiagramNode& node, std::size_t event_class) const {
        const Output& output = *node.output;
        node.events = compute_event_statistics(output, root_output_, event_class);
        node.prediction = output.weight > 0 ? "event rate " + format_percent(node.events.event_rate) : "no rows";
        node.decision = node.is_leaf && !has_constant_class_ ? get_class_name(node.label) : "";
        if (node.is_leaf && !output.probabilities.empty()) {
            node.probability = format_percent(output.probability(event_class));
        }
    }

    void add_node(DiagramNode node, const Equation* equation) {
        const Output& output = *node.output;
        node.events = {.rows = output.weight, .row_fraction = output.weight / root_output_.weight};
        if (diagram_.event_class) {
            describe_events(node, *diagram_.event_class);
        } else if (model_.schema.classifies()) {
            node.prediction = get_class_name(node.label);
            node.prediction += output.weight > 0 ? " (" + format_percent(output.probability(node.label)) + ')' : "";
        } else {
            node.prediction =
                (node.is_leaf && equation == nullptr ? "" : "mean ") + format_mean(output.mean, root_output_);
        }
        if (node.is_leaf && equation != nullptr) {
            node.detail = format_short_equation(*equation);
        }
        diagram_.nodes.push_back(std::move(node));
    }

    [[nodiscard]] std::int32_t get_node_label(const Output& output) const {
        return model_.schema.classifies() ? get_predicted_label(output, model_) : 0;
    }

    /// Returns the significance test of `split`, if it has one, and adds the footnotes that `split` needs.
    std::string describe_split(const Split& split) {
        if (split.fallback == undecided) {
            add_footnote("A row that matches no branch is divided among all branches, in proportion to their rows.");
        }
        if (!split.surrogates.empty()) {
            add_footnote(
                "A row that matches no branch is routed by a surrogate split if possible; the printed model "
                "lists them.");
        }
        if (split.band) {
            add_footnote("A value near a soft threshold takes both branches; the printed model gives the intervals.");
        }
        if (split.significance && model_.options.bonferroni) {
            add_footnote(bonferroni_footnote);
        }
        return split.significance ? format_significance(*split.significance) : "";
    }

    /// A rare event often leaves the same predicted class in every leaf. A footnote then states it once.
    void detect_constant_class(const Tree& tree) {
        const std::int32_t label = get_node_label(tree.nodes.back().output);  // The last node is a leaf.
        has_constant_class_ = diagram_.event_class && std::ranges::all_of(tree.nodes, [&](const Node& node) {
                                  return !node.is_leaf() || get_node_label(node.output) == label;
                              });
        if (has_constant_class_) {
            add_footnote(format_text("Every leaf predicts {}.", format_level(model_.schema.target.levels[label])));
        }
    }

    void add_member(const Tree& tree) {
        detect_constant_class(tree);
        const std::vector<bool> is_visible = select_visible_nodes(tree, limits_.max_leaves, limits_.max_depth);
        const std::vector<std::int32_t> leaf_counts = count_subtree_leaves(tree);
        // A parent sets these for its children before they are visited.
        std::vector<DiagramNode> pending_nodes(tree.nodes.size());
        std::vector<bool> is_marked(tree.nodes.size());
        pending_nodes[0].condition = "all rows";
        const auto visit_node = [&](std::int32_t index, std::span<const Condition> path) {
            if (!is_visible[index]) {
                return false;
            }
            const Node& tree_node = tree.nodes[index];
            DiagramNode& node = pending_nodes[index];
            node.number = limits_.node_numbers.empty() ? index : limits_.node_numbers[index];
            node.output = &tree_node.output;
            node.is_leaf = tree_node.is_leaf();
            node.label = get_node_label(tree_node.output);
            if (!tree_node.is_leaf()) {
                const Split& split = tree.split_of(tree_node);
                std::vector<BranchLabel> labels = format_branch_labels(split, path, model_.schema, max_diagram_levels);
                double hidden_leaf_count = 0;
                for (std::int32_t child = tree_node.first_child; BranchLabel& label : labels) {
                    is_marked[child] = label.is_default;
                    hidden_leaf_count += is_visible[child] ? 0 : leaf_counts[child];
                    pending_nodes[child++] = {.parent_index = static_cast<std::int32_t>(diagram_.nodes.size()),
                                              .depth = node.depth + 1,
                                              .condition = std::move(label.text)};
                }
                node.is_collapsed = hidden_leaf_count > 0;
                node.detail = node.is_collapsed
                                  ? "… and " + format_count_noun(hidden_leaf_count, "leaf", "leaves") + " not shown"
                                  : describe_split(split);
            }
            add_node(std::move(node), get_equation(tree, tree_node));
            if (is_marked[index]) {
                add_footnote(default_branch_footnote);
            }
            return true;
        };
        traverse_paths(tree, model_.schema, ConditionMode::reachable, visit_node);
        if (std::ranges::any_of(diagram_.nodes, &DiagramNode::is_collapsed)) {
            add_footnote("Abridged: some subtrees are collapsed; those with the most rows are expanded first.");
        }
    }

    void add_member(const RuleSet& rule_set) {
        diagram_.is_tree = false;
        const bool is_ordered = rule_set.combine == RuleSet::Combine::first;
        const bool is_voting = !is_ordered && model_.schema.classifies();
        add_footnote(describe_rule_combination(rule_set, model_));
        add_node({.number = -1,
                  .output = &rule_set.overall,
                  .label = get_node_label(rule_set.overall),
                  .condition = "all rows"},
                 nullptr);
        const Member& member = model_.members[limits_.member_index];
        const std::vector<std::string> conditions = format_member_conditions(
            member, model_.schema, {.use_default_marker = true, .max_levels = max_diagram_levels},
            [&](std::int32_t number) { return std::cmp_less_equal(number, limits_.max_leaves); });
        const auto add_rule = [&](const Rule& rule, std::int32_t number) {
            const bool has_vote = is_voting && number > 0;
            const char* keyword = number == 0 ? "" : is_ordered && number > 1 ? "else if " : "if ";
            add_node({.number = number,
                      .parent_index = 0,
                      .depth = 1,
                      .output = &rule.output,
                      .is_leaf = true,
                      .label = get_output_view(member, number, model_).label,
                      .condition = keyword + conditions[number]},
                     get_equation(rule));
            DiagramNode& node = diagram_.nodes.back();
            (diagram_.event_class ? node.decision : node.prediction) +=
                has_vote ? ", vote " + format_significant(rule.vote, 3) : "";
            for (const std::string_view footnote : describe_default_markers(rule.conditions, model_.schema)) {
                add_footnote(footnote);
            }
        };
        const std::size_t visible_count = std::min(limits_.max_leaves, rule_set.rules.size());
        for (std::size_t index = 0; index < visible_count; ++index) {
            add_rule(rule_set.rules[index], static_cast<std::int32_t>(index) + 1);
        }
        add_rule(rule_set.otherwise, 0);
        if (visible_count < rule_set.rules.size()) {
            add_footnote(
                format_text("Abridged: rules {} to {} are not shown.", visible_count + 1, rule_set.rules.size()));
        }
    }

    const Model& model_;
    const DiagramLimits& limits_;
    const Output& root_output_;
    Diagram diagram_;
    bool has_constant_class_ = false;
};

}  // namespace

Diagram build_diagram(const Model& model, const DiagramLimits& limits) {
    if (limits.member_index >= model.members.size()) {
        throw_usage_error("{} is {}, expected a value from 1 to {}: the model has {}", format_option("member"),
                          limits.member_index + 1, model.members.size(),
                          format_count_noun(static_cast<double>(model.members.size()), "member", "members"));
    }
    validate_node_numbers(model, limits.node_numbers);
    return DiagramBuilder(model, limits).build();
}

Diagram build_export_diagram(const Model& model, const ExportOptions& options, std::size_t default_max_leaves) {
    const std::vector<std::string> orientations{"auto", "top-down", "left-right"};
    if (!std::ranges::contains(orientations, options.orientation)) {
        throw_usage_error("{} is {}; {}", format_option("orientation"), quote_string(options.orientation),
                          format_suggestion(options.orientation, orientations));
    }
    const std::size_t max_leaves = options.max_leaves.value_or(default_max_leaves);
    Diagram diagram = build_diagram(
        model, {options.member - 1, max_leaves == 0 ? SIZE_MAX : max_leaves, options.max_depth, options.node_numbers});
    if (!options.title.empty()) {
        diagram.title = escape_control_characters(options.title);
    }
    std::size_t visible_leaf_count = 1;  // In preorder, each node but a first child starts another leaf's path.
    for (std::int32_t index = 1; index < std::ssize(diagram.nodes); ++index) {
        visible_leaf_count += diagram.nodes[index].parent_index == index - 1 ? 0 : 1;
    }
    diagram.is_top_down = options.orientation == "auto"
                              ? diagram.is_tree && visible_leaf_count <= max_auto_top_down_leaves
                              : options.orientation == "top-down";
    return diagram;
}

std::string format_node_rows(const DiagramNode& node) {
    const std::string text = format_count_noun(node.events.rows, "row", "rows");
    return node.events.row_fraction > 0 ? format_text("{} ({})", text, format_percent(node.events.row_fraction)) : text;
}

}  // namespace clearwood
