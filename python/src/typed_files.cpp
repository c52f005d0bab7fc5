// Bindings for the contents of workbooks and of Parquet, SPSS, Stata and SAS files, which Python libraries decode.

#include "bindings.hpp"
#include "core/format.hpp"
#include "core/option_spelling.hpp"
#include "core/text.hpp"
#include "read/sheet_reader.hpp"
#include "read/typed_columns.hpp"
#include "read/variables.hpp"

#include <nanobind/stl/variant.h>

namespace clearwood::python {
namespace {

using CellIndex = std::pair<std::size_t, std::size_t>;

struct WorkbookSheet {
    std::string name;
    std::size_t index;
    bool is_inferred;  ///< The caller named no sheet, and the workbook has several.
    reading::Sheet cells;
};

void construct_sheet(WorkbookSheet* self, std::string name, std::size_t index, bool is_inferred,
                     std::vector<reading::CellRow> rows,
                     const std::vector<std::pair<CellIndex, CellIndex>>& merged_ranges) {
    new (self) WorkbookSheet{std::move(name), index, is_inferred, {.rows = std::move(rows)}};
    for (const auto& [first, last] : merged_ranges) {
        self->cells.merged_ranges.push_back({first.first, first.second, last.first, last.second});
    }
}

/// Returns the table and the text of each kept column. The cells are moved out of `sheet`.
std::pair<ReadResult, std::vector<std::vector<std::string>>> read_workbook_sheet(
    WorkbookSheet& sheet, const nb::bytes& path, const ReadOptions& options,
    const std::vector<std::string>& kept_column_names) {
    const std::string file_name = escape_control_characters(bytes_to_string(path));
    const nb::gil_scoped_release gil_release;
    ReadResult result;
    if (sheet.is_inferred) {
        result.notes.emplace_back(
            NoteCode::sheet_selected, sheet.index > 0 ? Severity::warning : Severity::info,
            format_text("Read sheet {}, the first visible sheet with a table; set {} to override.",
                        quote_string(sheet.name), format_option("sheet")));
    }
    Batch batch =
        reading::read_sheet(std::move(sheet.cells), format_text("{}, sheet {}", file_name, quote_string(sheet.name)),
                            options, kept_column_names, &result.notes);
    result.table = std::move(batch.table);
    return {std::move(result), std::move(batch.kept)};
}

using VariableNumbers = nb::ndarray<const double, nb::ndim<1>, nb::c_contig>;

struct DecodedVariable {
    reading::Variable variable;
    VariableNumbers numbers;  ///< Owns `variable.numbers`.
};

void construct_variable(DecodedVariable* self, std::string name, std::string display_format, std::string measure,
                        bool is_float32, const VariableNumbers& numbers,
                        std::optional<std::vector<std::string>> strings,
                        const std::vector<std::pair<reading::VariableValue, std::string>>& value_labels,
                        std::vector<std::pair<reading::VariableValue, reading::VariableValue>> missing_ranges) {
    new (self) DecodedVariable{reading::Variable{std::move(name),
                                                 std::move(display_format),
                                                 std::move(measure),
                                                 is_float32,
                                                 {numbers.data(), numbers.size()},
                                                 std::move(strings),
                                                 {value_labels.begin(), value_labels.end()},
                                                 std::move(missing_ranges)},
                               numbers};
}

/// Returns the table and the text of each kept column.
std::pair<ReadResult, std::vector<std::vector<std::string>>> read_decoded_variables(
    const std::vector<DecodedVariable*>& decoded_variables, reading::StatisticalFormat file_format,
    const nb::bytes& path, const ReadOptions& options, const std::vector<std::string>& kept_column_names) {
    const std::string file_name = escape_control_characters(bytes_to_string(path));
    const nb::gil_scoped_release gil_release;
    ReadResult result;
    Batch batch = reading::read_variables(transform_to_vector(decoded_variables, &DecodedVariable::variable),
                                          file_format, file_name, options, kept_column_names, &result.notes);
    result.table = std::move(batch.table);
    return {std::move(result), std::move(batch.kept)};
}

std::vector<std::size_t> find_arrow_columns(std::vector<std::string> stored_names, const ReadOptions& options,
                                            const std::vector<std::string>& requested_names) {
    const NameIndex name_index(reading::resolve_stored_names(std::move(stored_names), options));
    return transform_to_vector(requested_names, [&](const std::string& name) { return name_index.at(name); });
}

}  // namespace

void bind_typed_files(nb::module_& module) {
    nb::class_<reading::DateCell>(module, "DateCell").def(nb::init<double>());
    nb::class_<WorkbookSheet>(module, "Sheet")
        .def("__init__", construct_sheet, "name"_a, "index"_a, "is_inferred"_a, "rows"_a, "merged_ranges"_a);
    module.def("read_sheet", read_workbook_sheet);
    nb::enum_<reading::StatisticalFormat>(module, "StatisticalFormat")
        .value("spss", reading::StatisticalFormat::spss)
        .value("stata", reading::StatisticalFormat::stata)
        .value("sas", reading::StatisticalFormat::sas);
    nb::class_<DecodedVariable>(module, "Variable")
        .def("__init__", construct_variable, "name"_a, "display_format"_a, "measure"_a, "is_float32"_a, "numbers"_a,
             "strings"_a.none(), "value_labels"_a, "missing_ranges"_a);
    module.def("detect_statistical_format",
               [](const nb::bytes& path) { return reading::detect_statistical_format(bytes_to_string(path)); });
    module.def("read_variables", read_decoded_variables);
    module.def("find_arrow_columns", find_arrow_columns);
    module.def("format_option", [](const std::string& name) { return format_option(name); });
}

}  // namespace clearwood::python
