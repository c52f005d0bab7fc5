#include "bindings.hpp"
#include "learn/registry.hpp"

#include <clearwood/option_table.hpp>

#include <nanobind/stl/map.h>
#include <nanobind/stl/variant.h>

namespace clearwood::python {
namespace {

/// Returns each option that `learner` accepts for `task`, with the names of the choices that it supports.
std::vector<std::pair<OptionInfo, std::vector<std::string_view>>> get_supported_options(const LearnerInfo& learner,
                                                                                        Task task) {
    std::vector<std::pair<OptionInfo, std::vector<std::string_view>>> supported_options;
    for (const OptionInfo& option : option_table()) {
        std::vector<std::string_view> choices;
        for (const OptionChoice& choice : option.choices) {
            if (choice.scope.covers(learner.learner, task)) {
                choices.push_back(choice.name);
            }
        }
        if (option.scope.covers(learner.learner, task) && (option.choices.empty() || !choices.empty())) {
            supported_options.emplace_back(option, std::move(choices));
        }
    }
    return supported_options;
}

}  // namespace

Options to_options(const nb::dict& option_values, const FoldArrays& folds) {
    Options options;
    for (const auto& [name, python_value] : option_values) {
        if (python_value.is_none()) {
            continue;
        }
        const OptionInfo& option = find_option(nb::cast<std::string_view>(name));
        OptionValue value;
        if (!nb::try_cast(python_value, value, false)) {
            value = std::string(nb::repr(python_value).c_str());  // `set_option` rejects it and reports the value.
        }
        set_option(options, option, value);
    }
    for (const auto& [train_rows, test_rows] : folds) {
        options.folds.push_back({{train_rows.data(), train_rows.data() + train_rows.size()},
                                 {test_rows.data(), test_rows.data() + test_rows.size()}});
    }
    return options;
}

nb::dict to_dict(const Options& options) {
    nb::dict option_values;
    for (const OptionInfo& option : option_table()) {
        option_values[nb::cast(option.name)] = get_option(options, option);
    }
    return option_values;
}

void bind_options(nb::module_& module) {
    nb::enum_<Task>(module, "Task").value("classification", Task::classification).value("regression", Task::regression);
    nb::enum_<OptionType>(module, "OptionType")
        .value("flag", OptionType::flag)
        .value("integer", OptionType::integer)
        .value("number", OptionType::number)
        .value("choice", OptionType::choice)
        .value("class_weights", OptionType::class_weights)
        .value("priors", OptionType::priors)
        .value("costs", OptionType::costs)
        .value("column", OptionType::column)
        .value("na_values", OptionType::na_values)
        .value("directions", OptionType::directions)
        .value("columns", OptionType::columns)
        .value("label", OptionType::label);
    nb::class_<OptionInfo>(module, "OptionInfo")
        .def_ro("name", &OptionInfo::name)
        .def_ro("alias", &OptionInfo::alias)
        .def_ro("help", &OptionInfo::help)
        .def_ro("type", &OptionInfo::type)
        .def_prop_ro("default", [](const OptionInfo& option) { return get_option({}, option); })
        .def_prop_ro("allowed_values", [](const OptionInfo& option) { return allowed_values(option); });
    nb::class_<LearnerInfo>(module, "LearnerInfo")
        .def_ro("name", &LearnerInfo::name)
        .def_prop_ro("default_leaf_budget",
                     [](const LearnerInfo& info) { return get_learner_definition(info.learner).default_leaf_budget; })
        .def("supports_task", [](const LearnerInfo& learner, Task task) { return learner.only.value_or(task) == task; })
        .def("get_supported_options", get_supported_options);
    module.def("get_learner_table", [] { return std::vector(learner_table().begin(), learner_table().end()); });
    module.def("get_option_table", [] { return std::vector(option_table().begin(), option_table().end()); });
}

}  // namespace clearwood::python
