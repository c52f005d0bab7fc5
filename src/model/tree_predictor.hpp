#pragma once

#include "model/flat_tree.hpp"

#include <clearwood/predict.hpp>

#include <vector>

namespace clearwood {

/// A tree compiled for fast prediction. Subset splits, multiway splits and surrogates are all lowered to binary
/// threshold nodes, so the row loop is branchless. `tree` and `model` must outlive the predictor.
class TreePredictor {
public:
    TreePredictor(const Tree& tree, const Model& model);

    void predict(const RowBlock& block, const PredictionBuffers& out) const;

    /// Flat node `i < tree.nodes.size()` is terminal, and represents tree node `i`: a leaf, or an internal node that
    /// divides the row's weight among its branches. Any other points only to lower indices.
    [[nodiscard]] const std::vector<FlatNode>& get_flat_nodes() const { return flat_nodes_; }
    [[nodiscard]] std::uint32_t get_root_index() const { return entry_indices_.front(); }

private:
    [[nodiscard]] bool is_terminal(std::uint32_t target) const { return target < entry_indices_.size(); }
    /// Appends the flat nodes of `test` and returns the index of their root. Undecided values go to `fallback_index`.
    std::uint32_t compile_test(const Test& test, std::int32_t first_child, std::uint32_t fallback_index);
    /// Sets `jump_tables_` if they at least halve the steps of the training rows.
    void build_jump_tables();
    /// Predicts a row whose result is not precomputed: it is divided among branches, or reaches an equation.
    void predict_weighted(const RowBlock& block, std::size_t row, std::uint32_t terminal_index,
                          const PredictionBuffers& out) const;

    const Tree* tree_;
    const Model* model_;
    std::size_t output_count_;  ///< Values per row: the class count, or 1 for regression.
    std::vector<FlatNode> flat_nodes_;
    JumpTables jump_tables_;
    std::vector<std::uint32_t> entry_indices_;  ///< By tree node: the flat node at which its traversal starts.
    std::vector<std::int32_t> labels_;          ///< By tree node; negative if the prediction depends on the row.
    std::vector<double> predictions_;           ///< By tree node: the class probabilities or the mean.
    std::vector<double> branch_fractions_;      ///< By tree node: its fraction of a row undecided at its parent.
    bool depends_on_row_ = false;               ///< Whether a row can end at a node with a negative label.
};

}  // namespace clearwood
