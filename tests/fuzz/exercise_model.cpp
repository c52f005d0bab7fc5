#include "fuzz/exercise_model.hpp"

#include "core/parallel.hpp"
#include "core/text.hpp"

#include <clearwood/clearwood.hpp>
#include <clearwood/export.hpp>

#include <array>
#include <cstdio>
#include <cstdlib>

namespace clearwood::fuzz {
namespace {

void check_invariant(bool condition, const char* description) {
    if (!condition) {
        std::fprintf(stderr, "Invariant violated: %s.\n", description);
        std::abort();
    }
}

void check_terminal_safe(std::string text) {
    std::erase(text, '\n');
    check_invariant(escape_control_characters(text) == text, "printed text contains no control characters");
}

/// Returns the result of `function`, or `nullopt` if it throws an `Error`, whose message must be terminal-safe.
template <class Function>
auto try_invoke(const Function& function) -> std::optional<decltype(function())> {
    try {
        return function();
    } catch (const Error& error) {
        check_terminal_safe(error.what());
        return std::nullopt;
    }
}

/// Returns a table with typical, extreme, missing and unseen values in every input column of `schema`.
Table make_edge_case_table(const Schema& schema) {
    constexpr std::size_t row_count = 12;
    constexpr std::array edge_values{0.0, blank, 1.0, -2.5, 1e308, infinity, -infinity, 5e-324, 40.0, 1.7e9, 3.0};
    std::vector<Column> columns;
    for (Field field : schema.inputs) {
        std::vector<double> values;
        std::vector<std::int32_t> codes;
        for (std::size_t row = columns.size(); values.size() < row_count; ++row) {
            values.push_back(edge_values[row % edge_values.size()]);
            codes.push_back(static_cast<std::int32_t>(row % (field.levels.size() + 2)) - 1);
        }
        field.levels.emplace_back("never seen");
        columns.push_back(field.has_levels()         ? Column::coded(field, codes)
                          : field.kind == Kind::date ? Column::date(field.name, values)
                                                     : Column::numeric(field.name, values));
    }
    return Table(columns, row_count);
}

void check_values_equal(const Table& table, const Table& reread_table) {
    for (const Column& column : table.columns()) {
        const Column& reread_column = reread_table.column(column.field().name);
        for (std::size_t row = 0; row < table.rows() && !column.field().has_levels(); ++row) {
            check_invariant(
                column[row] == reread_column[row] || (std::isnan(column[row]) && std::isnan(reread_column[row])),
                "reading with the inferred fields gives the same values");
        }
    }
}

void read_and_train(std::string_view contents, ReadOptions options) {
    Notes notes;
    const auto table = try_invoke([&] { return read_text(contents, "file", options, &notes); });
    if (!table || table->columns().empty()) {
        return;
    }
    std::ranges::for_each(notes, check_terminal_safe);
    for (const Column& column : table->columns()) {
        options.known.push_back(column.field());
    }
    const auto reread_table = try_invoke([&] { return read_text(contents, "file", options); });
    // The model's names can decide an ambiguous delimiter differently. Prediction then reports an absent column.
    if (reread_table && reread_table->rows() == table->rows() &&
        reread_table->columns().size() == table->columns().size()) {
        check_values_equal(*table, *reread_table);
    }
    if (table->rows() * table->columns().size() <= 200) {
        if (const auto model = try_invoke([&] { return train(*table, options.known.back().name); })) {
            exercise_model(*model);
        }
    }
}

}  // namespace

void exercise_reader(std::string_view contents, const ReadOptions& options) {
    const ThreadLimit thread_limit(1);
    read_and_train(contents, options);
}

void exercise_model(const Model& model) {
    check_terminal_safe(to_text(model));
    check_terminal_safe(to_text(model, {.max_leaves = 2, .max_depth = 1}));
    check_terminal_safe(rules_to_text(model));
    check_invariant(is_utf8(rules_to_csv(model)) && is_utf8(rules_to_json(model)), "rules are written as UTF-8");
    check_invariant(importance(model).size() == model.schema.inputs.size(), "every input has an importance");
    const std::string json = to_json(model);
    check_invariant(to_json(from_json(json)) == json, "the model round-trips through JSON");

    for (const std::string& format : export_formats()) {
        const auto bytes = try_invoke([&] { return export_model(model, format); });
        check_invariant(!bytes || format == "onnx" || is_utf8(*bytes), "an export is UTF-8");
    }

    const Table table = make_edge_case_table(model.schema);
    for (const std::int32_t label : predict(model, table, 1).labels) {
        check_invariant(label >= 0 && label < std::ssize(model.schema.target.levels),
                        "a predicted label is a valid class index");
    }
    check_invariant(explain(model, table).size() == table.rows(), "every row has an explanation");
}

}  // namespace clearwood::fuzz
