#include "edit/refit.hpp"

#include "core/errors.hpp"
#include "core/number_format.hpp"
#include "core/parallel.hpp"
#include "core/text.hpp"

#include <clearwood/edit.hpp>

namespace clearwood {

EditState refit_state(const Model& model, EditContext& context) {
    NumberedTree plain(remove_derived_predictions(std::get<Tree>(model.members.front())));
    plain.compact();
    update_subtree(plain.tree, 0, context, RoutingMode::keep);
    Model refitted_model = finish_model(plain.tree, context);
    return {std::move(plain), std::move(refitted_model)};
}

void validate_refitted_state(const EditState& state, const EditContext& context, NoteSink notes) {
    if (const auto violation = find_model_violation(state.model, state.plain.numbers, context)) {
        throw_data_error("on this table, the tree violates a constraint: {}", *violation);
    }
    const double min_weight = context.get_min_mean_weight();
    if (state.plain.tree.nodes.size() > 1 &&
        context.get_root().statistics.get_weight() < min_weight - weight_tolerance) {
        throw_data_error("the table has under {} rows, so the model would disclose their targets",
                         format_count(min_weight));
    }
    const auto small_leaf_count = std::ranges::count_if(state.plain.tree.nodes, [&](const Node& node) {
        return node.is_leaf() && node.output.weight > 0 && node.output.weight < min_weight - weight_tolerance;
    });
    if (small_leaf_count > 0 && state.plain.tree.nodes.size() > 1) {
        notes.append({NoteCode::refit_differs, Severity::warning,
                      format_text("The parent's mean is used in {} with under {} rows, so that no target is disclosed. "
                                  "The statistics of the nodes above them use substitutes for those targets.",
                                  format_count_noun(static_cast<double>(small_leaf_count), "leaf", "leaves"),
                                  format_count(min_weight))});
    }
}

Model refit(const Model& model, const Table& table, const Extras& extras, NoteSink notes) {
    const ThreadLimit thread_limit(model.options.n_jobs);
    EditContext context(model, table, extras, notes);
    EditState state = refit_state(model, context);
    validate_refitted_state(state, context, notes);
    return std::move(state.model);
}

}  // namespace clearwood
