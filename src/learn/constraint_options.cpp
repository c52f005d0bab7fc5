#include "learn/constraint_options.hpp"

#include "core/errors.hpp"
#include "core/number_format.hpp"
#include "core/option_spelling.hpp"
#include "core/text.hpp"
#include "learn/class_weights.hpp"

#include <clearwood/option_table.hpp>

#include <algorithm>
#include <ranges>

namespace clearwood {
namespace {

NameIndex index_input_names(const Schema& schema) {
    return NameIndex(std::ranges::to<std::vector>(std::views::transform(schema.inputs, &Field::name)));
}

/// Returns the index of the greater of two classes, which is the second of `classes_` in Python.
std::size_t find_greater_class(const std::vector<std::string>& classes) {
    if (classes.size() != 2) {
        return 0;
    }
    const std::optional<double> first = parse_double(classes[0]);
    const std::optional<double> second = parse_double(classes[1]);
    return (first && second ? *first < *second : classes[0] < classes[1]) ? 1 : 0;
}

void validate_monotonic_columns(const Schema& schema, const Options& options) {
    const std::string option_name = format_option("monotonic_cst");
    const NameIndex input_names = index_input_names(schema);
    for (const auto& [name, direction] : options.monotonic_cst) {
        const std::optional<std::size_t> column = input_names.find(name);
        if (!column && options.features.empty() && NameIndex(schema.feature_names).find(name)) {
            throw_data_error("{}: column {} is dropped as an identifier; set {} to keep it", option_name,
                             quote_string(name), format_option("keep_ids"));
        }
        if (!column) {
            throw_data_error("{}: {} is not {}; {}", option_name, quote_string(name),
                             options.features.empty() ? "an input column" : "in " + format_option("features"),
                             format_suggestion(name, input_names.names()));
        }
        if (direction != 0 && schema.inputs[*column].kind == Kind::categorical) {
            throw_data_error(
                "{}: column {} is categorical, so it has no order; expected numbers, dates or ordinal levels",
                option_name, quote_string(name));
        }
    }
    if (has_monotonic_constraint(options) && schema.classes() > 2) {
        throw_data_error("{} requires regression or two classes, but target column {} has {} classes", option_name,
                         quote_string(schema.target.name), format_count(schema.classes()));
    }
}

bool needs_event_class(const Schema& schema, const Options& options) {
    return schema.classifies() && (has_monotonic_constraint(options) || options.min_events_leaf > 0);
}

}  // namespace

std::vector<int> get_monotonic_directions(const Schema& schema, const Options& options) {
    if (!has_monotonic_constraint(options)) {
        return {};
    }
    std::vector<int> directions(schema.inputs.size());
    const NameIndex input_names = index_input_names(schema);
    for (const auto& [name, direction] : options.monotonic_cst) {
        directions[input_names.at(name, "input column")] = direction;
    }
    return directions;
}

std::size_t get_event_class(const Schema& schema, const Options& options) {
    const std::vector<std::string>& classes = schema.target.levels;
    const auto match = std::ranges::find(classes, options.pos_label);
    return match != classes.end() ? static_cast<std::size_t>(match - classes.begin()) : find_greater_class(classes);
}

Options resolve_constraint_options(Options options, const Schema& schema, std::span<const double> class_totals) {
    if (!options.pos_label.empty() || !needs_event_class(schema, options)) {
        return options;
    }
    std::vector<std::string> present_classes;
    for (const auto& [name, total] : std::views::zip(schema.target.levels, class_totals)) {
        if (total > 0) {
            present_classes.push_back(name);
        }
    }
    const std::string monotonic_class =
        present_classes.empty() ? std::string() : present_classes[find_greater_class(present_classes)];
    options.pos_label =
        options.min_events_leaf > 0 ? schema.target.levels[find_rarest_class(class_totals)] : monotonic_class;
    if (options.pos_label != monotonic_class) {
        for (int& direction : std::views::values(options.monotonic_cst)) {
            direction = -direction;
        }
    }
    return options;
}

Options resolve_constraint_options(Options options, const Dataset& dataset, const Communicator& communicator) {
    const Schema& schema = dataset.schema;
    if (!options.monotonic_cst.empty()) {
        validate_monotonic_columns(schema, options);
    }
    if (!needs_event_class(schema, options)) {
        return options;
    }
    const std::vector<double> class_totals = sum_class_weights(dataset, communicator);
    options = resolve_constraint_options(std::move(options), schema, class_totals);
    if (!std::ranges::contains(schema.target.levels, options.pos_label)) {
        throw_data_error("{}: class {} has no training rows, so no constraint can refer to it",
                         format_option("pos_label"), quote_string(options.pos_label));
    }
    if (const double event_total = class_totals[get_event_class(schema, options)];
        options.min_events_leaf > event_total) {
        throw_data_error("{} is {}, but the event class {} has a total weight of only {}; lower it, or set {}",
                         format_option("min_events_leaf"), format_shortest(*options.min_events_leaf),
                         quote_string(options.pos_label), format_count(event_total), format_option("pos_label"));
    }
    return options;
}

}  // namespace clearwood
