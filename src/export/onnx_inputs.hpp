#pragma once

#include "export/ir.hpp"
#include "export/onnx_graph.hpp"

#include <map>

namespace clearwood::onnx {

/// Declares a model's columns as graph inputs, and builds the operators that read them. Every returned tensor has the
/// shape [rows, 1].
class InputTensors {
public:
    InputTensors(Graph& graph, const Model& model);

    [[nodiscard]] const TensorName& get_ones() const { return ones_; }
    TensorName evaluate_predicate(const Predicate& predicate);
    /// Returns the fraction of a fractionally routed row that follows `edge`.
    TensorName compute_edge_fraction(const IrEdge& edge);
    /// Returns the value that `term.coefficient` multiplies, or a non-finite value where `term.fill` must be imputed.
    TensorName compute_regressor(const Term& term);
    /// Returns the index of the node at which each row's traversal of `tree` ends. The graph uses a Loop operator over
    /// the flat nodes of `TreePredictor`.
    TensorName traverse_tree(const Tree& tree);

private:
    void add_input(std::int32_t column);
    /// Returns `input` with NaN in place of `codes`.
    TensorName mask_missing_codes(const TensorName& input, const MissingCodes& codes);
    /// Converts the strings `input` to the codes of `codes_`.
    TensorName encode_levels(const TensorName& input, const Field& field);

    const Model& model_;
    const Schema& schema_;
    Graph& graph_;
    std::map<std::int32_t, TensorName> values_;  ///< By column: numeric values or level codes; NaN if missing.
    /// By column: the model's level codes, followed by one code for unseen levels and one for missing values.
    std::map<std::int32_t, TensorName> codes_;
    TensorName ones_;
};

}  // namespace clearwood::onnx
