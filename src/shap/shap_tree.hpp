#pragma once

// A tree compiled for TreeSHAP: its depth-first traversal as a flat list of steps, which is the same for every row.

#include <clearwood/model.hpp>

#include <span>
#include <vector>

namespace clearwood {

/// The split of one internal node.
struct ShapSplit {
    const Node* node = nullptr;
    std::uint32_t slot = 0;  ///< Index of its column in `ShapTree::columns`.
    /// True for one hard cut on a numeric or date column, which the next four members describe completely.
    bool is_single_cut = false;
    double cut = 0;
    double low_branch = 0;
    double high_branch = 0;
    double missing_branch = 0;
    std::vector<std::int32_t> branch_by_level{};  ///< Empty if the column has no levels, or too many.
};

/// One visit to the edge from a node's parent to the node.
struct ShapStep {
    enum class Kind : std::uint8_t { descend, leaf, ascend };

    Kind kind;
    std::uint32_t depth;           ///< Of the node.
    std::uint32_t previous_depth;  ///< Of the nearest edge above that tests the same column; 0 if there is none.
    std::uint32_t slot;            ///< Of the column that the edge tests.
    std::uint32_t index;           ///< The node's index in `ShapTree::splits`, or its index among the leaves.
    std::int32_t branch;
    double branch_fraction;  ///< The node's fraction of its parent's weight.
    double cover;            ///< The product of `branch_fraction` over the path's edges on the column.
    double previous_cover;   ///< The same without this edge.
};

struct QuadratureNode {
    double position;
    double weight;
};

struct ShapTree {
    /// `source` must outlive this object. Throws a usage error if TreeSHAP cannot explain it exactly.
    explicit ShapTree(const Model& source);

    /// Returns the branch of `value`, or `undecided` if the row is divided as the training rows were. Within a soft
    /// threshold it returns the fraction of the row that takes branch 1.
    [[nodiscard]] double find_fractional_branch(const ShapSplit& split, double value) const;

    const Model* model;
    std::vector<std::int32_t> columns;  ///< The indices in `Schema::inputs` of the tested columns, ascending.
    std::vector<ShapSplit> splits;      ///< In preorder.
    std::vector<ShapStep> steps;
    std::size_t max_depth = 0;
    std::vector<double> expected_value;  ///< By output.
    /// The number of outputs to compute. Two probabilities sum to 1, so the second's values negate the first's.
    std::size_t channel_count = 1;
    /// `[leaf * channel_count + channel]`, minus the expected value, so that a large mean causes no cancellation.
    std::vector<double> leaf_values;
    /// A Gauss-Legendre rule on [0, 1] that is exact for the degree of every path's polynomial.
    std::vector<QuadratureNode> quadrature;

private:
    /// Fills `splits`, `steps`, `max_depth` and `leaf_values`. Returns the maximum number of distinct columns on a
    /// path.
    unsigned compile_traversal(const Tree& tree);
};

}  // namespace clearwood
