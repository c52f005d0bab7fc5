#include "learn/training_input.hpp"

#include "core/errors.hpp"
#include "core/option_spelling.hpp"
#include "learn/class_weights.hpp"
#include "learn/constraint_options.hpp"
#include "learn/integer_cuts.hpp"
#include "learn/priors.hpp"

#include <clearwood/option_table.hpp>

namespace clearwood {
namespace {

Dataset prepare_validation_dataset(const Dataset& training_dataset, const Options& options, const Extras& extras,
                                   Notes& notes) {
    const std::string_view weight_name = extras.validation->find(extras.weight) ? extras.weight : std::string_view();
    try {
        Notes validation_notes;
        Dataset validation = prepare_holdout_dataset(*extras.validation, training_dataset.schema, {}, weight_name,
                                                     options.weight_kind, validation_notes);
        validation.class_weights = training_dataset.class_weights;
        validation.costs = training_dataset.costs;
        for (const Note& note : validation_notes) {
            notes.emplace_back(note.code, note.severity, "Validation table: " + note);
        }
        return validation;
    } catch (const Error& error) {
        throw Error(error.cause(), format_text("in the validation table, {}", error.what()));
    }
}

/// Gives `options` an explicit `pos_label` if it has a threshold or two-class priors, so that every fold, shard and
/// output has the same event class. The default is the rarest class in the population.
void resolve_decision_class(Options& options, const Dataset& dataset, const Communicator& communicator) {
    const std::vector<std::string>& classes = dataset.schema.target.levels;
    if (options.threshold || options.min_sensitivity) {
        const std::string option_name = format_option(options.threshold ? "threshold" : "min_sensitivity");
        if (classes.size() < 2) {
            throw_data_error("{} requires at least 2 classes, but every row has class {}", option_name,
                             quote_string(classes.front()));
        }
        if (!options.pos_label.empty() && !std::ranges::contains(classes, options.pos_label)) {
            throw_data_error("{}: class {} has no training rows, so {} cannot refer to it", format_option("pos_label"),
                             quote_string(options.pos_label), option_name);
        }
    } else if (options.priors.empty() || classes.size() != 2) {
        return;
    }
    if (!options.pos_label.empty()) {
        return;
    }
    std::vector<double> totals = sum_class_weights(dataset, communicator);
    std::ranges::transform(compute_prior_weights(dataset.schema, options, totals), totals, totals.begin(),
                           std::multiplies{});
    const std::size_t rarest_label = find_rarest_class(totals);
    if (rarest_label != get_event_class(dataset.schema, options)) {  // The class that `monotonic_cst` defaults to.
        std::ranges::for_each(options.monotonic_cst, [](auto& entry) { entry.second = -entry.second; });
    }
    options.pos_label = classes[rarest_label];
}

}  // namespace

Options resolve_size_limits(Options options, double total_weight) {
    for (std::optional<double>* limit : {&options.min_samples_leaf, &options.min_samples_split}) {
        if (limit->value_or(1) < 1) {
            **limit *= total_weight;
        }
    }
    return options;
}

TrainingInput prepare_training_input(const Table& table, std::string_view target, const Options& options,
                                     const Extras& extras, Notes& notes, const Communicator& communicator) {
    TrainingInput input{.dataset = {}, .validation = {}, .options = options};
    input.dataset = prepare_dataset(table, target, options, extras, notes, communicator, &input.declared_classes);
    mark_integer_columns(input.dataset, communicator);
    input.has_default_size =
        !options.prune && !options.ccp_alpha && !options.min_samples_leaf && extras.validation == nullptr;
    validate_priors(input.declared_classes, input.dataset.schema, options);
    if (!options.pos_label.empty()) {  // Later steps require the class's own spelling, such as `1` for `1.0`.
        input.options.pos_label = match_class_name(input.declared_classes, options.pos_label, "pos_label");
    }
    resolve_decision_class(input.options, input.dataset, communicator);
    input.declared_pos_label = input.options.pos_label;
    input.declared_monotonic_cst = input.options.monotonic_cst;
    input.options = resolve_constraint_options(std::move(input.options), input.dataset, communicator);
    if (extras.validation != nullptr) {
        if (options.ccp_alpha || options.prune.value_or(Prune::validation) != Prune::validation) {
            throw_usage_error(
                "a validation table is used for pruning, which conflicts with {0}; remove the table or {0}",
                format_option(options.ccp_alpha ? "ccp_alpha" : "prune"));
        }
        input.options.prune = Prune::validation;
        validate(input.options);
        input.validation = prepare_validation_dataset(input.dataset, options, extras, notes);
    }
    return input;
}

}  // namespace clearwood
