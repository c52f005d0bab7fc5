#include "bindings.hpp"
#include "core/parallel.hpp"
#include "data/missing_codes.hpp"
#include "interrupt.hpp"
#include "model/align.hpp"
#include "model_handle.hpp"
#include "render/explain.hpp"

#include <clearwood/describe.hpp>

#include <ranges>

namespace clearwood::python {
namespace {

enum class PredictionKind : std::uint8_t { labels, probabilities, values, leaves };

/// Allocated by the caller: int32 for labels and leaves, float64 for probabilities and regression values.
using OutputArray = nb::ndarray<nb::c_contig, nb::device::cpu>;

template <class T>
std::span<T> get_output_span(const OutputArray& output, bool is_requested) {
    if (is_requested && output.dtype() != nb::dtype<T>()) {
        throw nb::type_error("output has the wrong dtype; expected int32 for labels and leaves, otherwise float64");
    }
    return {static_cast<T*>(output.data()), is_requested ? output.size() : 0};
}

PredictionBuffers make_buffers(const OutputArray& output, PredictionKind kind) {
    return {get_output_span<std::int32_t>(output, kind == PredictionKind::labels),
            get_output_span<double>(output, kind == PredictionKind::probabilities),
            get_output_span<double>(output, kind == PredictionKind::values),
            get_output_span<std::int32_t>(output, kind == PredictionKind::leaves)};
}

/// Returns one note for each column that contains levels unseen in training.
Notes predict_table(ModelHandle& handle, const Table& table, PredictionKind kind, const OutputArray& output,
                    std::optional<int> n_jobs) {
    const Predictor& predictor = handle.get_predictor();
    const nb::gil_scoped_release gil_release;
    return transform_to_vector(predictor.predict(table, make_buffers(output, kind), n_jobs), format_unseen_level_note);
}

/// Applies the missing-value codes of the model's target to `target` and, in regression, its unit.
Column align_target(const ModelHandle& handle, const Column& target) {
    const Schema& schema = handle.get_model().schema;
    return schema.classifies() || target.field().has_levels() ? apply_missing_codes(target, schema.target.missing_codes)
                                                              : align_to_schema(target, schema.target);
}

/// Returns nullopt unless `cell` is a missing value, a number for a numeric `field`, or exactly one of `field.levels`.
std::optional<double> encode_cell(nb::handle cell, const Field& field) {
    double number = blank;
    const bool is_number = (PyFloat_Check(cell.ptr()) || PyLong_CheckExact(cell.ptr())) && nb::try_cast(cell, number);
    if (is_number && is_missing_code(static_cast<float>(number), field.missing_codes)) {
        return std::nullopt;  // Only the table path knows whether the cell had single precision.
    }
    if (cell.is_none() || (is_number && (field.kind == Kind::numeric || std::isnan(number)))) {
        return number;
    }
    if (std::string_view text; field.has_levels() && nb::try_cast(cell, text) && !text.empty()) {
        if (const auto level = std::ranges::find(field.levels, text); level != field.levels.end()) {
            return level - field.levels.begin();
        }
    }
    return std::nullopt;
}

/// Fast path that avoids building a `Table`. Returns nullopt if a cell needs the table path's type conversion.
std::optional<std::vector<double>> encode_row(ModelHandle& handle, const nb::list& cells) {
    const std::vector<Field>& inputs = handle.get_model().schema.inputs;
    if (cells.size() != inputs.size()) {
        return std::nullopt;
    }
    const std::vector<bool>& is_used = handle.get_used_columns();
    std::vector<double> row(inputs.size());
    for (std::size_t column = 0; column < row.size(); ++column) {
        const std::optional<double> value = is_used[column] ? encode_cell(cells[column], inputs[column]) : blank;
        if (!value) {
            return std::nullopt;
        }
        row[column] = *value;
    }
    return row;
}

/// Returns false, and writes nothing, if `encode_row` fails.
bool predict_row(ModelHandle& handle, const nb::list& cells, PredictionKind kind, const OutputArray& output) {
    const std::optional<std::vector<double>> row = encode_row(handle, cells);
    if (row) {
        handle.get_predictor().predict_row(*row, make_buffers(output, kind));
    }
    return row.has_value();
}

/// Returns false, and writes nothing, if `encode_row` fails.
bool compute_row_shap_values(ModelHandle& handle, const nb::list& cells, const OutputArray& output) {
    const std::optional<std::vector<double>> row = encode_row(handle, cells);
    if (row) {
        handle.get_shap_explainer().compute_row_values(*row, get_output_span<double>(output, true));
    }
    return row.has_value();
}

Notes compute_shap_values(ModelHandle& handle, const Table& table, const OutputArray& output,
                          std::optional<int> n_jobs) {
    const ShapExplainer& explainer = handle.get_shap_explainer();
    const std::span<double> values = get_output_span<double>(output, true);
    std::vector<UnseenLevelCount> unseen_counts;
    // Every task polls for signals, so the calling thread can do the work.
    run_interruptibly(
        0, [&](const Monitor& monitor) { unseen_counts = explainer.compute_values(table, values, n_jobs, monitor); });
    return transform_to_vector(unseen_counts, format_unseen_level_note);
}

/// The column indices (int32), the values and the contributions (float64) of one rank of every row.
using ReasonColumns = std::tuple<nb::bytes, std::vector<std::string>, nb::bytes>;

/// Returns the explained classes (int32), and the columns of each rank.
std::pair<nb::bytes, std::vector<ReasonColumns>> find_reason_codes(ModelHandle& handle, const Table& table,
                                                                   std::size_t n_reasons,
                                                                   const std::optional<std::string>& positive,
                                                                   std::optional<int> n_jobs) {
    const ShapExplainer& explainer = handle.get_shap_explainer();
    ReasonCodes codes;
    run_interruptibly(0, [&](const Monitor& monitor) {
        codes = explainer.find_reason_codes(table, {n_reasons, positive, n_jobs}, monitor);
    });
    const auto to_bytes = [](const auto& values) { return nb::bytes(values.data(), std::span(values).size_bytes()); };
    std::vector<ReasonColumns> ranks;
    for (std::size_t rank = 0; rank < n_reasons; ++rank) {
        const auto reasons = codes.reasons | std::views::drop(rank) | std::views::stride(n_reasons);
        ranks.emplace_back(to_bytes(transform_to_vector(reasons, &ReasonCode::column)),
                           transform_to_vector(reasons, &ReasonCode::value),
                           to_bytes(transform_to_vector(reasons, &ReasonCode::contribution)));
    }
    return {to_bytes(codes.labels), std::move(ranks)};
}

/// Returns the sources and the conditions of the distinct explanations, and writes each row's index into `output`.
std::pair<std::vector<std::string>, std::vector<std::string>> explain_table(const ModelHandle& handle,
                                                                            const Table& table,
                                                                            const OutputArray& output,
                                                                            std::optional<int> n_jobs) {
    const ThreadLimit thread_limit(n_jobs);
    Explanations explanations = explain_rows(handle.get_model(), table);
    std::ranges::copy(explanations.reason_by_row, make_buffers(output, PredictionKind::leaves).leaves.begin());
    std::pair<std::vector<std::string>, std::vector<std::string>> columns;
    for (Reason& reason : explanations.reasons) {
        columns.first.push_back(std::move(reason.source));
        columns.second.push_back(std::move(reason.conditions));
    }
    return columns;
}

}  // namespace

void bind_prediction(nb::module_& module) {
    nb::enum_<PredictionKind>(module, "PredictionKind")
        .value("labels", PredictionKind::labels)
        .value("probabilities", PredictionKind::probabilities)
        .value("values", PredictionKind::values)
        .value("leaves", PredictionKind::leaves);
    module.def("predict", predict_table, "model"_a, "table"_a, "kind"_a, "output"_a.noconvert(), "n_jobs"_a.none());
    module.def("predict_row", predict_row, "model"_a, "row"_a, "kind"_a, "output"_a.noconvert());
    module.def("align_target", align_target);
    module.def("explain", explain_table, "model"_a, "table"_a, "output"_a.noconvert(), "n_jobs"_a.none(),
               nb::call_guard<nb::gil_scoped_release>());
    module.def("compute_shap_values", compute_shap_values, "model"_a, "table"_a, "output"_a.noconvert(),
               "n_jobs"_a.none());
    module.def("compute_row_shap_values", compute_row_shap_values, "model"_a, "row"_a, "output"_a.noconvert());
    module.def("get_expected_value", [](ModelHandle& handle) { return handle.get_shap_explainer().expected_value(); });
    module.def("find_reason_codes", find_reason_codes, "model"_a, "table"_a, "n_reasons"_a, "positive"_a.none(),
               "n_jobs"_a.none());
}

}  // namespace clearwood::python
