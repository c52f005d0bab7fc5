#pragma once

// Conversion from and to scikit-learn's trees, which round a value to float32 before they compare it with a threshold.

#include "model/node_arrays.hpp"

namespace clearwood {

/// Returns a tree that predicts as the scikit-learn tree `arrays` does, for every double. It ignores `parent`, `depth`
/// and `default_child`. `impurity_is_variance` is false for a regression criterion other than the squared error.
[[nodiscard]] Tree import_sklearn_tree(const NodeArrays& arrays, std::size_t class_count, bool impurity_is_variance);

struct SklearnExport {
    NodeArrays arrays{};    ///< Nodes keep their indices.
    std::string warning{};  ///< Not empty if float32 merges the integers on either side of a threshold.
};

/// Throws an error that gives the node and the reason if scikit-learn cannot express `model`. With
/// `ignores_missing`, the result need not agree on missing values. The rest is as for `make_node_arrays`.
[[nodiscard]] SklearnExport export_sklearn_tree(const Model& model, std::span<const std::size_t> class_order,
                                                bool is_entropy, bool ignores_missing);

}  // namespace clearwood
