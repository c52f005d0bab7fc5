#include "export/onnx_inputs.hpp"

#include "core/errors.hpp"
#include "export/formats.hpp"
#include "export/missing_values.hpp"
#include "model/tree_predictor.hpp"

#include <numeric>
#include <ranges>

namespace clearwood::onnx {

InputTensors::InputTensors(Graph& graph, const Model& model) : model_(model), schema_(model.schema), graph_(graph) {
    std::vector<std::int32_t> columns = get_used_input_indices(model);
    if (columns.empty() && !schema_.inputs.empty()) {  // The graph needs one input to determine the row count.
        columns.push_back(0);
    }
    std::ranges::for_each(columns, [&](std::int32_t column) { add_input(column); });
    const TensorName first_input = columns.empty() ? graph_.make_float64_tensor({0}, {1, 1}) : values_.begin()->second;
    ones_ =
        graph_.apply_operator("Expand", {graph_.make_float64_scalar(1), graph_.apply_operator("Shape", {first_input})});
}

void InputTensors::add_input(std::int32_t column) {
    const Field& field = schema_.inputs[column];
    if (field.name.empty()) {
        throw_usage_error("cannot export to ONNX: input column {} has an empty name; name it and retrain", column + 1);
    }
    const TensorName input =
        graph_.reshape(graph_.add_input(field.name, field.has_levels() ? ElementType::string : ElementType::float64,
                                        {batch_dimension}),
                       {-1, 1});
    if (!field.has_levels()) {
        values_[column] = mask_missing_codes(input, field.missing_codes);
        return;
    }
    codes_[column] = encode_levels(input, field);
    std::vector<double> code_values(field.levels.size() + 2, blank);
    std::iota(code_values.begin(), code_values.end() - 1, 0.0);
    values_[column] = graph_.gather(graph_.make_float64_tensor(code_values), codes_[column]);
}

TensorName InputTensors::mask_missing_codes(const TensorName& input, const MissingCodes& codes) {
    TensorName masked = input;
    const auto compare = [&](const char* comparison, double code) {
        return graph_.apply_operator(comparison, {input, graph_.make_float64_scalar(code)});
    };
    const auto mask_values = [&](const TensorName& is_code) {
        masked = graph_.apply_operator("Where", {is_code, graph_.make_float64_scalar(blank), masked});
    };
    for (const double code : list_missing_numbers(codes)) {
        mask_values(compare("Equal", code));
    }
    for (const auto& [low, high] : codes.ranges) {
        mask_values(graph_.apply_operator("And", {compare("GreaterOrEqual", low), compare("LessOrEqual", high)}));
    }
    return masked;
}

TensorName InputTensors::encode_levels(const TensorName& input, const Field& field) {
    const std::int64_t unseen_code = std::ssize(field.levels);
    const std::int64_t missing_code = unseen_code + 1;
    std::map<std::string, std::int64_t> code_by_key{{"", missing_code}};
    for (std::int64_t level = 0; level < unseen_code; ++level) {
        code_by_key[field.levels[level]] = level;
    }
    for (const std::string& key : list_missing_levels(field.missing_codes)) {
        code_by_key[key] = missing_code;
    }
    const auto keys = code_by_key | std::views::keys | std::ranges::to<std::vector>();
    const auto codes = code_by_key | std::views::values | std::ranges::to<std::vector>();
    return graph_.apply_operator("LabelEncoder", {input},
                                 {{"keys_strings", keys}, {"values_int64s", codes}, {"default_int64", unseen_code}});
}

TensorName InputTensors::evaluate_predicate(const Predicate& predicate) {
    using enum Predicate::Op;
    if (predicate.is_compound()) {
        TensorName result = predicate.operands.empty()
                                ? graph_.apply_operator(predicate.is_always_false() ? "Less" : "Equal", {ones_, ones_})
                                : "";
        for (const Predicate& operand : predicate.operands) {
            result = result.empty() ? evaluate_predicate(operand)
                                    : graph_.apply_operator(predicate.op == all ? "And" : "Or",
                                                            {result, evaluate_predicate(operand)});
        }
        return result;
    }
    const TensorName& value = values_.at(predicate.column);
    if (predicate.op == less_equal || predicate.op == greater) {
        return graph_.apply_operator(predicate.op == greater ? "Greater" : "LessOrEqual",
                                     {value, graph_.make_float64_scalar(predicate.cut)});
    }
    if (predicate.op == missing || predicate.op == not_missing) {
        const TensorName is_missing = graph_.apply_operator("IsNaN", {value});
        return predicate.op == missing ? is_missing : graph_.apply_operator("Not", {is_missing});
    }
    std::string table(schema_.inputs[predicate.column].levels.size() + 1, static_cast<char>(predicate.op == not_in));
    for (const std::int32_t level : predicate.levels) {
        table[level] = static_cast<char>(predicate.op == in);
    }
    table += '\0';
    return graph_.gather(graph_.make_bool_tensor(table, {std::ssize(table)}), codes_.at(predicate.column));
}

TensorName InputTensors::traverse_tree(const Tree& tree) {
    const TreePredictor predictor(tree, model_);
    TensorName root_indices =
        graph_.cast(graph_.apply_operator("Mul", {ones_, graph_.make_float64_scalar(predictor.get_root_index())}),
                    ElementType::int64);
    if (tree.nodes.front().is_leaf()) {
        return root_indices;
    }
    std::vector<TensorName> columns;
    std::map<std::uint32_t, std::int64_t> matrix_index_by_column;
    for (const auto& [column, value] : values_) {
        matrix_index_by_column[column] = std::ssize(columns);
        columns.push_back(value);
    }
    std::vector<double> cuts;
    Int64Vector matrix_indices;
    Int64Vector transitions;
    Int64Vector heights(tree.nodes.size());
    for (const FlatNode& flat_node : predictor.get_flat_nodes()) {
        const auto next_indices = flat_node.get_next_indices();
        if (cuts.size() == heights.size()) {
            heights.push_back(1 +
                              std::max({heights[next_indices[0]], heights[next_indices[1]], heights[next_indices[2]]}));
        }
        cuts.push_back(flat_node.cuts[0]);
        matrix_indices.push_back(matrix_index_by_column.at(flat_node.get_column()));
        transitions.insert(transitions.end(), next_indices.begin(), next_indices.end());
    }
    Graph body(graph_.generate_name() + '_');
    body.add_input(body.generate_name(), ElementType::int64, {});
    const TensorName loop_condition = body.add_input(body.generate_name(), ElementType::boolean, {});
    const TensorName node_indices = body.add_input(body.generate_name(), ElementType::int64, {batch_dimension, 1});
    const TensorName value = body.apply_operator(
        "GatherElements",
        {graph_.concat_columns(columns), body.gather(graph_.make_int64_tensor(matrix_indices), node_indices)},
        {{"axis", 1}});
    const TensorName is_greater =
        body.cast(body.apply_operator("Greater", {value, body.gather(graph_.make_float64_tensor(cuts), node_indices)}),
                  ElementType::int64);
    const TensorName branch =
        body.apply_operator("Where", {body.apply_operator("IsNaN", {value}), body.make_int64_scalar(2), is_greater});
    const TensorName transition_index =
        body.apply_operator("Add", {body.apply_operator("Mul", {node_indices, body.make_int64_scalar(3)}), branch});
    body.add_output(body.generate_name(), loop_condition, ElementType::boolean, {});
    body.add_output(body.generate_name(), body.gather(graph_.make_int64_tensor(transitions), transition_index),
                    ElementType::int64, {batch_dimension, 1});
    return graph_.apply_operator("Loop",
                                 {graph_.make_int64_scalar(heights[predictor.get_root_index()]),
                                  graph_.make_bool_tensor("\1", {}), root_indices},
                                 {{"body", body}});
}

TensorName InputTensors::compute_edge_fraction(const IrEdge& edge) {
    TensorName fraction = graph_.make_float64_scalar(edge.fraction);
    for (const IrRamp& ramp : edge.ramps) {
        const TensorName offset =
            graph_.apply_operator("Sub", {values_.at(ramp.predicate.column), graph_.make_float64_scalar(ramp.origin)});
        const TensorName ramp_fraction = graph_.apply_operator(
            "Add", {graph_.make_float64_scalar(ramp.base_fraction),
                    graph_.apply_operator("Div", {offset, graph_.make_float64_scalar(ramp.width)})});
        fraction = graph_.apply_operator("Where", {evaluate_predicate(ramp.predicate), ramp_fraction, fraction});
    }
    return fraction;
}

TensorName InputTensors::compute_regressor(const Term& term) {
    if (term.levels.empty()) {
        return values_.at(term.column);
    }
    std::vector<double> table(schema_.inputs[term.column].levels.size());
    std::ranges::for_each(term.levels, [&](std::int32_t level) { table[level] = 1; });
    table.resize(table.size() + 2, blank);
    return graph_.gather(graph_.make_float64_tensor(table), codes_.at(term.column));
}

}  // namespace clearwood::onnx
