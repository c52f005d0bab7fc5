// Bindings for the nodes of a tree as arrays, and for the conversions from and to scikit-learn.

#include "bindings.hpp"
#include "core/errors.hpp"
#include "learn/registry.hpp"
#include "learn/tree_pruning_path.hpp"
#include "model/sklearn_tree.hpp"
#include "model_handle.hpp"

#include <clearwood/model_file.hpp>

namespace clearwood::python {
namespace {

template <class T>
using ContiguousVector = nb::ndarray<const T, nb::ndim<1>, nb::c_contig>;
using ClassOrder = std::vector<std::size_t>;

template <class T>
nb::object copy_vector_to_numpy(const std::vector<T>& values) {
    return nb::ndarray<nb::numpy, const T>(values.data(), {values.size()}).cast(nb::rv_policy::copy);
}

template <class T>
void copy_node_array(const nb::dict& arrays, const char* name, std::size_t expected_size, std::vector<T>& values) {
    const auto array = nb::cast<ContiguousVector<T>>(arrays[name]);
    if (array.size() != expected_size) {
        throw_data_error("{} has length {}, expected {}", name, array.size(), expected_size);
    }
    values.assign(array.data(), array.data() + array.size());
}

nb::dict convert_node_arrays(const NodeArrays& arrays) {
    nb::dict result;
    result["parent"] = copy_vector_to_numpy(arrays.parent);
    result["depth"] = copy_vector_to_numpy(arrays.depth);
    result["children_left"] = copy_vector_to_numpy(arrays.children_left);
    result["children_right"] = copy_vector_to_numpy(arrays.children_right);
    result["missing_child"] = copy_vector_to_numpy(arrays.missing_child);
    result["default_child"] = copy_vector_to_numpy(arrays.default_child);
    result["feature"] = copy_vector_to_numpy(arrays.feature);
    result["threshold"] = copy_vector_to_numpy(arrays.threshold);
    result["weight"] = copy_vector_to_numpy(arrays.weight);
    result["impurity"] = copy_vector_to_numpy(arrays.impurity);
    result["value"] = copy_vector_to_numpy(arrays.value);
    return result;
}

nb::dict get_node_arrays(const ModelHandle& handle, const ClassOrder& class_order, std::string_view operation) {
    const Model& model = handle.get_model();
    return convert_node_arrays(
        make_node_arrays(require_only_tree(model, operation), model, class_order, uses_entropy(model.options)));
}

auto get_incoming_branches(const ModelHandle& handle) {
    const Model& model = handle.get_model();
    return transform_to_vector(
        list_incoming_branches(require_only_tree(model, "tree_"), model.schema), [](const IncomingBranch& branch) {
            return std::tuple(branch.condition, branch.lower_bound, branch.upper_bound, branch.levels);
        });
}

std::pair<nb::object, nb::object> get_decision_paths(const ModelHandle& handle,
                                                     const ContiguousVector<std::int32_t>& terminal_nodes) {
    const DecisionPaths paths = make_decision_paths(require_only_tree(handle.get_model(), "decision_path"),
                                                    {terminal_nodes.data(), terminal_nodes.size()});
    return {copy_vector_to_numpy(paths.node_indices), copy_vector_to_numpy(paths.row_offsets)};
}

auto get_tree_pruning_path(const ModelHandle& handle) {
    return transform_to_vector(compute_tree_pruning_path(handle.get_model()), [](const PruningStep& step) {
        return std::tuple(step.leaves, step.alpha, step.training_loss);
    });
}

ModelHandle import_sklearn_model(const nb::dict& node_arrays, const std::vector<std::string>& feature_names,
                                 const std::string& target_name, const std::vector<std::string>& class_names,
                                 const nb::dict& option_values, bool impurity_is_variance) {
    const std::size_t node_count = nb::len(nb::object(node_arrays["weight"]));
    NodeArrays arrays;
    copy_node_array(node_arrays, "children_left", node_count, arrays.children_left);
    copy_node_array(node_arrays, "children_right", node_count, arrays.children_right);
    copy_node_array(node_arrays, "missing_child", node_count, arrays.missing_child);
    copy_node_array(node_arrays, "feature", node_count, arrays.feature);
    copy_node_array(node_arrays, "threshold", node_count, arrays.threshold);
    copy_node_array(node_arrays, "weight", node_count, arrays.weight);
    copy_node_array(node_arrays, "impurity", node_count, arrays.impurity);
    copy_node_array(node_arrays, "value", node_count * std::max<std::size_t>(class_names.size(), 1), arrays.value);

    Model model;
    model.schema.inputs = transform_to_vector(feature_names, [](const std::string& name) { return Field{name}; });
    model.schema.target = Field{target_name, class_names.empty() ? Kind::numeric : Kind::categorical, class_names};
    model.options = to_options(option_values);
    model.members.emplace_back(import_sklearn_tree(arrays, class_names.size(), impurity_is_variance));
    validate(model);
    return ModelHandle(std::move(model));
}

/// Returns the node arrays, whether their impurity is the entropy, and a warning or an empty string.
std::tuple<nb::dict, bool, std::string> export_sklearn_model(const ModelHandle& handle, const ClassOrder& class_order,
                                                             bool ignores_missing) {
    const bool is_entropy = uses_entropy(handle.get_model().options);
    const SklearnExport result = export_sklearn_tree(handle.get_model(), class_order, is_entropy, ignores_missing);
    return {convert_node_arrays(result.arrays), is_entropy, result.warning};
}

}  // namespace

void bind_structure(nb::module_& module) {
    module.def("get_node_arrays", get_node_arrays);
    module.def("get_incoming_branches", get_incoming_branches);
    module.def("get_decision_paths", get_decision_paths);
    module.def("get_tree_pruning_path", get_tree_pruning_path);
    module.def("import_sklearn_model", import_sklearn_model);
    module.def("export_sklearn_model", export_sklearn_model);
}

}  // namespace clearwood::python
