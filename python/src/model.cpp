#include "bindings.hpp"
#include "core/file_io.hpp"
#include "export/output_formats.hpp"
#include "interrupt.hpp"
#include "learn/registry.hpp"
#include "model_handle.hpp"

#include <clearwood/coefficients.hpp>
#include <clearwood/describe.hpp>
#include <clearwood/model_file.hpp>
#include <clearwood/train.hpp>

namespace clearwood::python {
namespace {

FitResult fit_model(const Table& table, const std::string& target, const std::string& weight, const std::string& group,
                    const std::vector<std::string>& ignored, const nb::dict& option_values, const FoldArrays& folds,
                    const Table* validation) {
    const Options options = to_options(option_values, folds);
    Model model;
    Findings findings;
    run_interruptibly(table.rows() * table.columns().size(), [&](const Monitor& monitor) {
        model =
            train(table, target, options,
                  {.weight = weight, .validation = validation, .monitor = monitor, .group = group, .ignored = ignored},
                  &findings);
    });
    return make_fit_result(std::move(model), std::move(findings));
}

std::vector<std::string_view> get_input_names(const ModelHandle& handle) {
    return transform_to_vector(handle.get_model().schema.inputs,
                               [](const Field& field) -> std::string_view { return field.name; });
}

std::vector<std::string_view> get_feature_names(const ModelHandle& handle) {
    const std::vector<std::string>& names = handle.get_model().schema.feature_names;
    return names.empty() ? get_input_names(handle) : std::vector<std::string_view>(names.begin(), names.end());
}

void set_feature_names(ModelHandle& handle, const std::vector<std::string>& names) {
    Schema& schema = handle.get_mutable_schema();
    schema.feature_names = names.size() > schema.inputs.size() ? names : std::vector<std::string>();
}

std::size_t count_features(const ModelHandle& handle) {
    const Schema& schema = handle.get_model().schema;
    return std::max(schema.feature_names.size(), schema.inputs.size());
}

std::vector<Field> get_used_fields(ModelHandle& handle) {
    const std::vector<bool>& is_used = handle.get_used_columns();
    std::vector<Field> fields;
    for (std::size_t column = 0; column < is_used.size(); ++column) {
        if (is_used[column]) {
            fields.push_back(handle.get_model().schema.inputs[column]);
        }
    }
    return fields;
}

}  // namespace

FitResult make_fit_result(Model model, Findings findings) {
    std::tuple_element_t<2, FitResult> steps;
    steps.reserve(findings.pruning.size());
    for (const PruningStep& step : findings.pruning) {
        steps.emplace_back(step.leaves, step.alpha, step.training_loss, step.held_out_loss, step.standard_error,
                           step.chosen);
    }
    return {ModelHandle(std::move(model)), std::move(findings.notes), std::move(steps)};
}

void bind_model(nb::module_& module) {
    const auto release_gil = nb::call_guard<nb::gil_scoped_release>();
    nb::class_<ModelHandle>(module, "Model")
        .def_prop_ro("input_names", get_input_names)
        .def_prop_ro("threshold",
                     [](const ModelHandle& self) {
                         return self.get_model().threshold.transform(
                             [](const DecisionThreshold& threshold) { return threshold.probability; });
                     })
        .def_prop_rw("feature_names", get_feature_names, set_feature_names)
        .def_prop_ro("feature_count", count_features)
        .def_prop_rw(
            "has_feature_names", [](const ModelHandle& self) { return self.get_model().schema.has_feature_names; },
            [](ModelHandle& self, bool value) { self.get_mutable_schema().has_feature_names = value; })
        .def_prop_rw(
            "label_type", [](const ModelHandle& self) { return self.get_model().schema.label_type; },
            [](ModelHandle& self, const std::string& value) { self.get_mutable_schema().label_type = value; })
        .def_prop_ro("used_fields", get_used_fields)
        .def_prop_ro("refit_reads_unused_inputs",
                     [](const ModelHandle& self) {
                         return get_learner_definition(self.get_model().options.learner).reads_unused_inputs;
                     })
        .def_prop_ro("fields", [](const ModelHandle& self) { return self.get_model().schema.inputs; })
        .def_prop_ro("target_field", [](const ModelHandle& self) { return self.get_model().schema.target; })
        .def_prop_ro("weight_column", [](const ModelHandle& self) { return self.get_model().schema.weight_column; })
        .def_prop_ro("group_column", [](const ModelHandle& self) { return self.get_model().schema.group_column; })
        .def_prop_ro("time_column", [](const ModelHandle& self) { return self.get_model().schema.time_column; })
        .def_prop_ro("classes", [](const ModelHandle& self) { return self.get_model().schema.target.levels; })
        .def_prop_ro(
            "options", [](const ModelHandle& self) { return to_dict(self.get_model().options); },
            nb::sig("def options(self, /) -> dict[str, typing.Any]"))
        .def_prop_ro("leaf_count", [](const ModelHandle& self) { return leaf_count(self.get_model()); })
        .def_prop_ro("importance", [](const ModelHandle& self) { return importance(self.get_model()); })
        .def(
            "to_text",
            [](const ModelHandle& self, bool rules, std::optional<std::size_t> max_leaves,
               std::optional<int> max_depth) {
                const TextOptions options{max_leaves, max_depth};
                return rules ? rules_to_text(self.get_model(), options) : to_text(self.get_model(), options);
            },
            "rules"_a, "max_leaves"_a.none(), "max_depth"_a.none(), release_gil)
        .def(
            "rules_to_json", [](const ModelHandle& self) { return rules_to_json(self.get_model()); }, release_gil)
        .def(
            "coefficients_to_json", [](const ModelHandle& self) { return coefficients_to_json(self.get_model()); },
            release_gil)
        .def("save",
             [](const ModelHandle& self, const nb::bytes& encoded_path) {
                 const std::string path = bytes_to_string(encoded_path);
                 std::ignore = choose_output_format(path, std::array{std::string("json")});
                 save(self.get_model(), path);
             })
        .def(
            "__getstate__", [](const ModelHandle& self) { return to_json(self.get_model()); }, release_gil)
        .def("__setstate__",
             [](ModelHandle& self, std::string_view json) { new (&self) ModelHandle(from_json(json)); });
    module.def("write_file", [](const nb::bytes& path, const nb::bytes& bytes) {
        write_file(bytes_to_string(path), bytes_to_string(bytes));
    });
    module.def("load_model", [](const nb::bytes& path) { return ModelHandle(load(bytes_to_string(path))); });
    module.def("fit_model", fit_model, "table"_a, "target"_a, "weight"_a, "group"_a, "ignored"_a, "options"_a,
               "folds"_a, "validation"_a.none());
}

}  // namespace clearwood::python
