#pragma once

// A tree as parallel arrays indexed by node, with scikit-learn's names and sentinel values.

#include <clearwood/model.hpp>

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace clearwood {

inline constexpr std::int64_t no_node = -1;
/// The feature and the threshold of a leaf.
inline constexpr std::int64_t undefined_in_leaf = -2;

struct NodeArrays {
    std::vector<std::int64_t> parent{};
    std::vector<std::int64_t> depth{};
    std::vector<std::int64_t> children_left{};   ///< The first child.
    std::vector<std::int64_t> children_right{};  ///< The last child.
    std::vector<std::int64_t> missing_child{};   ///< The child of a missing value that no surrogate routes.
    std::vector<std::int64_t> default_child{};   ///< The child of a row that no test routes.
    std::vector<std::int64_t> feature{};         ///< Index among all training columns, including dropped ones.
    /// A value up to it goes left, and a greater one right. It is `blank` if the split has another form.
    std::vector<double> threshold{};
    std::vector<double> weight{};
    std::vector<double> impurity{};
    std::vector<double> value{};  ///< The mean, or the probabilities as `[node * class_count + class]`.
};

/// The branch that leads from a node's parent to the node.
struct IncomingBranch {
    std::string condition{};            ///< As the tree prints it; empty for the root.
    double lower_bound = blank;         ///< Exclusive; `blank` unless the branch is an interval of numbers or dates.
    double upper_bound = blank;         ///< Inclusive.
    std::vector<std::string> levels{};  ///< The levels that the condition selects.
};

/// Decision paths as a compressed sparse row matrix, with a column per node.
struct DecisionPaths {
    std::vector<std::int64_t> row_offsets{};
    std::vector<std::int32_t> node_indices{};
};

/// Returns the only tree of `model`. For a rule set or an ensemble, throws an error that names `operation`.
[[nodiscard]] const Tree& require_only_tree(const Model& model, std::string_view operation);

/// `class_order` lists the class indices in the order in which `NodeArrays::value` holds them. With `is_entropy`, the
/// impurity is the entropy in bits instead of the Gini index.
[[nodiscard]] NodeArrays make_node_arrays(const Tree& tree, const Model& model,
                                          std::span<const std::size_t> class_order, bool is_entropy);

[[nodiscard]] std::vector<IncomingBranch> list_incoming_branches(const Tree& tree, const Schema& schema);

/// Returns the path from the root to each of `terminal_nodes`, which must be indices in `tree.nodes`.
[[nodiscard]] DecisionPaths make_decision_paths(const Tree& tree, std::span<const std::int32_t> terminal_nodes);

}  // namespace clearwood
