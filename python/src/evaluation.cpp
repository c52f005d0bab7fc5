#include "bindings.hpp"
#include "evaluate/evaluate.hpp"
#include "evaluate/gains.hpp"
#include "evaluate/metric_table.hpp"
#include "interrupt.hpp"
#include "model_handle.hpp"

#include <clearwood/compare.hpp>
#include <clearwood/evaluate.hpp>
#include <clearwood/option_table.hpp>
#include <clearwood/splits.hpp>

namespace clearwood::python {
namespace {

/// A result as the command's text and as its JSON, with its notes. The JSON has only the notes' messages.
using FormattedResult = std::tuple<std::string, std::string, Notes>;

/// The gains table can be long, so it is returned by column instead of in the JSON. In place of the
/// conditions, its last entry is the model, from which they are formatted on demand.
std::tuple<std::string, std::string, Notes, nb::dict> evaluate_table(
    ModelHandle& handle, const Table& table, const std::string& weight, const std::optional<std::string>& positive,
    std::optional<int> n_jobs, std::optional<double> revenue, std::optional<double> cost,
    std::optional<double> budget) {
    const Model& model = handle.get_model();
    const Predictor& predictor = handle.get_predictor();
    Evaluation evaluation;
    {
        const nb::gil_scoped_release gil_release;
        evaluation = evaluate_without_conditions(
            predictor, table,
            {.weight = weight, .positive = positive, .n_jobs = n_jobs, .campaign = {revenue, cost, budget}});
    }
    std::string text = to_text(evaluation, model);
    const std::vector<GainsRow> gains_rows = std::exchange(evaluation.gains, {});
    const auto pack_column = [&]<class T>(T GainsRow::* member) {
        const std::vector<T> values = transform_to_vector(gains_rows, member);
        return nb::bytes(values.data(), values.size() * sizeof(T));
    };
    nb::dict gains;
    gains[std::holds_alternative<Tree>(model.members.front()) ? "leaf" : "rule"] = pack_column(&GainsRow::number);
    for (const auto& [name, member] : gains_row_fields) {
        gains[nb::str(name.data(), name.size())] = pack_column(member);
    }
    gains["model"] = nb::find(handle);
    return {std::move(text), to_json(evaluation, model), evaluation.notes, gains};
}

FormattedResult compare_learners(const Table& table, const std::string& target, const std::string& weight,
                                 const std::string& group, const std::vector<std::string>& ignored,
                                 const nb::dict& option_values, const FoldArrays& folds,
                                 const std::vector<std::string>& learners, const std::string& score) {
    const Options options = to_options(option_values, folds);
    const ComparisonOptions comparison_options{.learners = transform_to_vector(learners, learner_named),
                                               .score = score};
    Comparison comparison;
    run_interruptibly(SIZE_MAX, [&](const Monitor& monitor) {
        comparison = compare(table, target, options, comparison_options,
                             {.weight = weight, .monitor = monitor, .group = group, .ignored = ignored});
    });
    return {to_text(comparison), to_json(comparison), comparison.notes};
}

FormattedResult compute_splits(const Table& table, const std::string& target, const std::string& weight,
                               const std::vector<std::string>& ignored, const nb::dict& option_values,
                               const std::vector<std::string>& where) {
    const Options options = to_options(option_values);
    Splits node_splits;
    run_interruptibly(table.rows() * table.columns().size(), [&](const Monitor& monitor) {
        node_splits = splits(table, target, where, options, {.weight = weight, .monitor = monitor, .ignored = ignored});
    });
    return {to_text(node_splits), to_json(node_splits), node_splits.notes};
}

}  // namespace

void bind_evaluation(nb::module_& module) {
    module.def("evaluate", evaluate_table, "model"_a, "table"_a, "weight"_a, "positive"_a.none(), "n_jobs"_a.none(),
               "revenue"_a.none(), "cost"_a.none(), "budget"_a.none());
    module.def("format_gains_conditions",
               [](const ModelHandle& handle) { return format_gains_conditions(handle.get_model()); });
    module.def("compare_learners", compare_learners);
    module.def("compute_splits", compute_splits);
}

}  // namespace clearwood::python
