// ONNX's tree ensemble operators return single-precision values and do not support surrogates, so this export uses
// generic tensor operators.
// Unless a comment says otherwise, a tensor has the shape [rows, 1].

#include "core/json_writer.hpp"
#include "core/text.hpp"
#include "export/class_labels.hpp"
#include "export/formats.hpp"
#include "export/ir.hpp"
#include "export/onnx_inputs.hpp"
#include "model/leaf_prediction.hpp"

#include <functional>
#include <map>
#include <ranges>

namespace clearwood {
namespace {

using onnx::ElementType;
using onnx::Int64Vector;
using onnx::TensorName;

std::string find_unused_prefix(const Schema& schema) {
    std::string prefix = "_";
    while (std::ranges::any_of(schema.inputs, [&](const Field& field) { return field.name.starts_with(prefix); })) {
        prefix += '_';
    }
    return prefix;
}

class OnnxWriter {
public:
    explicit OnnxWriter(const Model& model)
        : model_(model),
          schema_(model.schema),
          output_width_(std::max<std::int64_t>(std::ssize(schema_.target.levels), 1)),
          graph_(find_unused_prefix(schema_)),
          inputs_(graph_, model) {}

    std::string serialize(const ExportOptions& options) {
        std::vector<MemberOutputs> member_outputs;
        member_outputs.reserve(model_.members.size());
        for (const Member& member : model_.members) {
            member_outputs.push_back(compute_member_outputs(member));
        }
        MemberOutputs outputs = member_outputs.size() == 1 ? member_outputs.front() : combine_members(member_outputs);
        if (model_.threshold) {
            outputs.label = apply_threshold(outputs.values, *model_.threshold);
        }
        if (schema_.classifies()) {
            add_class_outputs(outputs, options.integer_labels);
        } else {
            add_vector_output("prediction", outputs.values, ElementType::float64);
        }
        add_vector_output("leaf", member_outputs.front().leaf, ElementType::int64);
        return graph_.serialize_model();
    }

private:
    struct MemberOutputs {
        TensorName values{};  ///< Shape [rows, classes], or [rows, 1] for regression.
        TensorName label{};
        TensorName leaf{};
    };

    void add_vector_output(const char* name, const TensorName& value, ElementType type) {
        graph_.add_output(make_unique_name(name, schema_), graph_.reshape(value, {-1}), type, {onnx::batch_dimension});
    }

    /// Adds the predicted class, the probabilities in ascending order of label, and the labels in that order.
    void add_class_outputs(const MemberOutputs& outputs, bool is_integer) {
        const std::vector<std::string>& classes = schema_.target.levels;
        const TensorName labels =
            is_integer
                ? graph_.make_int64_tensor({std::from_range, std::views::transform(classes, parse_integer_label)})
                : graph_.make_string_tensor(classes);
        add_vector_output("prediction", graph_.gather(labels, outputs.label),
                          is_integer ? ElementType::int64 : ElementType::string);
        const Int64Vector order = compute_class_order(schema_);
        graph_.add_output(
            make_unique_name("probabilities", schema_),
            graph_.apply_operator("Gather", {outputs.values, graph_.make_int64_tensor(order)}, {{"axis", 1}}),
            ElementType::float64, {onnx::batch_dimension, output_width_});
        JsonWriter json;
        json.write_array(permute_values(classes, order), [&](const std::string& name) {
            is_integer ? json.write_literal(name) : json.write_string(name);
        });
        graph_.add_metadata("classes", trim_whitespace(json.finish()));
    }

    TensorName sum_rows(const TensorName& matrix) {
        return graph_.apply_operator("ReduceSum", {matrix, graph_.make_int64_tensor({1})});
    }
    TensorName compute_argmax(const TensorName& matrix) {
        return graph_.apply_operator("ArgMax", {matrix}, {{"axis", 1}});
    }

    /// Returns a [rows, rules + 1] tensor with the weight of each matching rule, and 0 for the others. Column 0, the
    /// default rule, is 1 if no rule matches.
    TensorName compute_rule_weights(const IrMember& ir_member) {
        std::vector<TensorName> columns{graph_.apply_operator("Sub", {inputs_.get_ones(), inputs_.get_ones()})};
        for (const IrEdge& edge : ir_member.get_rule_edges()) {
            columns.push_back(graph_.apply_operator(
                "Where", {inputs_.evaluate_predicate(edge.predicate), graph_.make_float64_scalar(edge.fraction),
                          graph_.make_float64_scalar(0)}));
        }
        const TensorName weights = graph_.concat_columns(columns);
        std::vector<double> default_weights(columns.size());
        default_weights.front() = 1;
        return graph_.apply_operator(
            "Where", {graph_.apply_operator("Greater", {sum_rows(weights), graph_.make_float64_scalar(0)}), weights,
                      graph_.make_float64_tensor(default_weights)});
    }

    /// Returns a [rows, leaves] tensor with the fraction of each row that reaches each leaf. Appends the node index of
    /// each leaf to `leaf_indices`.
    TensorName compute_leaf_weights(const IrMember& ir_member, Int64Vector& leaf_indices) {
        std::vector<TensorName> node_weights(ir_member.nodes.size(), inputs_.get_ones());
        std::vector<TensorName> columns;
        const TensorName zero = graph_.make_float64_scalar(0);
        for (std::int64_t index = 0; index < std::ssize(node_weights); ++index) {
            const IrNode& node = ir_member.nodes[index];
            if (node.is_leaf()) {
                leaf_indices.push_back(index);
                columns.push_back(node_weights[index]);
            }
            const TensorName is_fractional =
                node.has_fractional_routing() ? inputs_.evaluate_predicate(node.fractional_predicate) : "";
            for (const IrEdge& edge : node.edges) {
                const TensorName fractional_weight =
                    node.has_fractional_routing()
                        ? graph_.apply_operator(
                              "Where",
                              {is_fractional,
                               graph_.apply_operator("Mul", {node_weights[index], inputs_.compute_edge_fraction(edge)}),
                               zero})
                        : zero;
                node_weights[edge.child_index] = graph_.apply_operator(
                    "Where", {inputs_.evaluate_predicate(edge.predicate), node_weights[index], fractional_weight});
            }
        }
        return graph_.concat_columns(columns);
    }

    /// Evaluates the mean or equation of the nodes in `node_indices`: one node per row if `is_per_row`, otherwise the
    /// same list of nodes for every row. All equations are evaluated together, one term at a time, which preserves the
    /// summation order of each.
    TensorName compute_regression_values(const IrMember& ir_member, const TensorName& node_indices, bool is_per_row) {
        std::vector<Equation> equations;
        std::size_t max_term_count = 0;
        for (const IrNode& node : ir_member.nodes) {
            equations.push_back(node.equation != nullptr
                                    ? *node.equation
                                    : Equation{.intercept = node.is_leaf() ? node.values.front() : 0});
            max_term_count = std::max(max_term_count, equations.back().terms.size());
        }
        const auto gather_by_equation = [&](const auto& projection) {
            std::vector<double> values(equations.size());
            std::ranges::transform(equations, values.begin(), projection);
            return graph_.gather(graph_.make_float64_tensor(values), node_indices);
        };
        std::vector<TensorName> regressors{inputs_.get_ones()};
        std::map<std::pair<std::int32_t, std::vector<std::int32_t>>, double> regressor_indices;
        for (const Equation& equation : equations) {
            for (const Term& term : equation.terms) {
                if (regressor_indices.emplace(std::pair(term.column, term.levels), regressors.size()).second) {
                    regressors.push_back(inputs_.compute_regressor(term));
                }
            }
        }
        const TensorName design_matrix = graph_.concat_columns(regressors);
        TensorName sum = gather_by_equation(&Equation::intercept);
        for (std::size_t term_index = 0; term_index < max_term_count; ++term_index) {
            const auto gather_by_term = [&](const auto& projection) {
                return gather_by_equation([&](const Equation& equation) {
                    return term_index < equation.terms.size() ? std::invoke(projection, equation.terms[term_index])
                                                              : 0.0;
                });
            };
            const TensorName regressor_index =
                gather_by_term([&](const Term& term) { return regressor_indices.at({term.column, term.levels}); });
            const TensorName regressor =
                graph_.apply_operator(is_per_row ? "GatherElements" : "Gather",
                                      {design_matrix, graph_.cast(regressor_index, ElementType::int64)}, {{"axis", 1}});
            // x − x is NaN if x is NaN or infinite.
            const TensorName is_imputed =
                graph_.apply_operator("IsNaN", {graph_.apply_operator("Sub", {regressor, regressor})});
            const TensorName imputed =
                graph_.apply_operator("Where", {is_imputed, gather_by_term(&Term::fill), regressor});
            sum = graph_.apply_operator(
                "Add", {sum, graph_.apply_operator("Mul", {gather_by_term(&Term::coefficient), imputed})});
        }
        return graph_.apply_operator("Min", {graph_.apply_operator("Max", {sum, gather_by_equation(&Equation::low)}),
                                             gather_by_equation(&Equation::high)});
    }

    /// Returns a tensor with one row of class probabilities per element of `node_indices`.
    TensorName gather_probabilities(const IrMember& ir_member, const TensorName& node_indices) {
        std::vector<double> table;
        for (const IrNode& node : ir_member.nodes) {
            table.insert(table.end(), node.values.begin(), node.values.end());
            table.resize(table.size() + (node.is_leaf() ? 0 : output_width_));
        }
        return graph_.gather(graph_.make_float64_tensor(table, {std::ssize(ir_member.nodes), output_width_}),
                             node_indices);
    }

    TensorName select_best_label(TensorName scores, const std::vector<double>& costs) {
        if (!costs.empty()) {
            scores = graph_.apply_operator(
                "Neg", {graph_.apply_operator(
                           "MatMul", {scores, graph_.make_float64_tensor(costs, {output_width_, output_width_})})});
        }
        const TensorName max_score = graph_.apply_operator("ReduceMax", {scores}, {{"axes", Int64Vector{1}}});
        const TensorName tie_threshold =
            graph_.apply_operator("Sub", {max_score, graph_.make_float64_scalar(compute_tie_tolerance(costs))});
        return compute_argmax(
            graph_.cast(graph_.apply_operator("GreaterOrEqual", {scores, tie_threshold}), ElementType::float64));
    }

    /// Returns the class of maximum score. The event class scores 2 if it reaches `threshold`, and otherwise −1.
    TensorName apply_threshold(const TensorName& probabilities, const DecisionThreshold& threshold) {
        std::string is_event(output_width_, 0);
        is_event[threshold.label] = 1;
        const TensorName cutoff = graph_.make_float64_scalar(compute_cutoff(threshold));
        const TensorName event_scores =
            graph_.apply_operator("Where", {graph_.apply_operator("GreaterOrEqual", {probabilities, cutoff}),
                                            graph_.make_float64_scalar(2), graph_.make_float64_scalar(-1)});
        return select_best_label(graph_.apply_operator("Where", {graph_.make_bool_tensor(is_event, {output_width_}),
                                                                 event_scores, probabilities}),
                                 {});
    }

    /// Returns the class of each row's node in `leaf`, or no tensor for regression.
    TensorName gather_labels(const IrMember& ir_member, const TensorName& leaf) {
        const Int64Vector labels(std::from_range, std::views::transform(ir_member.nodes, &IrNode::label));
        return schema_.classifies() ? graph_.gather(graph_.make_int64_tensor(labels), leaf) : "";
    }

    /// Returns the outputs of each row's node in `leaf`.
    MemberOutputs gather_leaf_outputs(const IrMember& ir_member, const TensorName& leaf) {
        const TensorName label = gather_labels(ir_member, leaf);
        return {schema_.classifies() ? gather_probabilities(ir_member, graph_.reshape(leaf, {-1}))
                                     : compute_regression_values(ir_member, leaf, /*is_per_row=*/true),
                label, leaf};
    }

    /// Returns the weighted mean of the outputs of `leaf_indices`, which has one element per column of `weights`.
    MemberOutputs average_leaf_outputs(const IrMember& ir_member, const Int64Vector& leaf_indices,
                                       const TensorName& weights) {
        const TensorName node_indices = graph_.make_int64_tensor(leaf_indices);
        const TensorName sums =
            schema_.classifies()
                ? graph_.apply_operator("MatMul", {weights, gather_probabilities(ir_member, node_indices)})
                : sum_rows(graph_.apply_operator(
                      "Mul", {weights, compute_regression_values(ir_member, node_indices, /*is_per_row=*/false)}));
        const TensorName values = graph_.apply_operator("Div", {sums, sum_rows(weights)});
        return {values, schema_.classifies() ? select_best_label(values, model_.costs) : ""};
    }

    MemberOutputs compute_tree_outputs(const Tree& tree, const IrMember& ir_member) {
        const TensorName leaf = inputs_.traverse_tree(tree);
        if (ir_member.has_single_leaf_routing()) {
            return gather_leaf_outputs(ir_member, leaf);
        }
        Int64Vector leaf_indices;
        const TensorName weights = compute_leaf_weights(ir_member, leaf_indices);
        MemberOutputs outputs = average_leaf_outputs(ir_member, leaf_indices, weights);
        outputs.leaf = leaf;
        return outputs;
    }

    MemberOutputs compute_rule_set_outputs(const IrMember& ir_member) {
        const TensorName weights = compute_rule_weights(ir_member);
        const TensorName first_rule = compute_argmax(graph_.apply_operator("Sign", {weights}));
        if (ir_member.has_single_leaf_routing()) {
            return gather_leaf_outputs(ir_member, first_rule);
        }
        const TensorName first_rule_label = gather_labels(ir_member, first_rule);
        MemberOutputs outputs =
            average_leaf_outputs(ir_member, {std::from_range, std::views::iota(0, ir_member.root_index)}, weights);
        outputs.leaf = first_rule;
        if (schema_.classifies()) {  // The default rule predicts its own class, whatever its probabilities are.
            const TensorName is_default = graph_.apply_operator("Equal", {first_rule, graph_.make_int64_scalar(0)});
            outputs.label = graph_.apply_operator("Where", {is_default, first_rule_label, outputs.label});
        }
        return outputs;
    }

    MemberOutputs compute_member_outputs(const Member& member) {
        const IrMember ir_member = lower_to_ir(member, model_);
        const auto* tree = std::get_if<Tree>(&member);
        return tree != nullptr ? compute_tree_outputs(*tree, ir_member) : compute_rule_set_outputs(ir_member);
    }

    MemberOutputs combine_members(const std::vector<MemberOutputs>& member_outputs) {
        const Int64Vector class_indices(std::from_range, std::views::iota(0, output_width_));
        TensorName sum;
        for (const MemberOutputs& outputs : member_outputs) {
            const TensorName contribution =
                !schema_.classifies() || has_soft_voting(model_)
                    ? outputs.values
                    : graph_.apply_operator(
                          "Where",
                          {graph_.apply_operator("Equal", {outputs.label, graph_.make_int64_tensor(class_indices)}),
                           graph_.apply_operator("Max", {outputs.values, graph_.make_float64_scalar(min_vote)}),
                           graph_.make_float64_scalar(0)});
            sum = sum.empty() ? contribution : graph_.apply_operator("Add", {sum, contribution});
        }
        if (!schema_.classifies()) {
            return {graph_.apply_operator(
                "Div", {sum, graph_.make_float64_scalar(static_cast<double>(member_outputs.size()))})};
        }
        const TensorName probabilities = graph_.apply_operator("Div", {sum, sum_rows(sum)});
        return {probabilities, select_best_label(probabilities, model_.costs)};
    }

    const Model& model_;
    const Schema& schema_;
    std::int64_t output_width_;
    onnx::Graph graph_;
    onnx::InputTensors inputs_;
};

}  // namespace

std::string to_onnx(const Model& model, const ExportOptions& options) {
    return OnnxWriter(model).serialize(options);
}

}  // namespace clearwood
