#include "cli/labels_file.hpp"

#include "core/errors.hpp"
#include "core/file_io.hpp"
#include "core/text.hpp"

#include <clearwood/read.hpp>

#include <simdjson.h>

#include <cmath>

namespace clearwood::cli {
namespace {

std::map<std::string, std::string> parse_json_labels(std::string_view text, const std::string& path) {
    simdjson::dom::parser parser;
    simdjson::dom::object object;
    if (parser.parse(simdjson::padded_string(text)).get(object) != simdjson::SUCCESS) {
        throw_data_error("--labels {} is not valid JSON", quote_string(path));
    }
    std::map<std::string, std::string> labels;
    const auto add_label = [&](const std::string& key, simdjson::dom::element value) {
        std::string_view label;
        if (value.get(label) != simdjson::SUCCESS) {
            throw_data_error("--labels {}: the label of {} is not a string", quote_string(path), quote_string(key));
        }
        labels[key] = label;
    };
    for (const auto [name, value] : object) {
        if (simdjson::dom::object levels; value.get(levels) == simdjson::SUCCESS) {
            for (const auto [level, label] : levels) {
                add_label(format_text("{}={}", name, level), label);
            }
        } else {
            add_label(std::string(name), value);
        }
    }
    return labels;
}

std::map<std::string, std::string> parse_csv_labels(std::string_view text, const std::string& path) {
    const std::vector<std::string> names{"field 1", "field 2"};
    Table table;
    try {
        table = read_text(text, path, {.categorical = names, .skip = 0, .header = false, .names = names});
    } catch (const Error&) {  // The reader's message would name flags that `export` does not have.
        throw_data_error("--labels {} must be a JSON object, or a UTF-8 CSV file of two columns: name and label",
                         quote_string(path));
    }
    const auto get_cell = [&](std::size_t column_index, std::size_t row) {
        const Column& column = table.columns()[column_index];
        const double code = column[row];
        return std::isnan(code) ? "" : column.field().levels[static_cast<std::size_t>(code)];
    };
    std::map<std::string, std::string> labels;
    for (std::size_t row = 0; row < table.rows(); ++row) {
        const std::string label = get_cell(1, row);
        if (!label.empty() && (row > 0 || fold_case(label) != "label")) {
            labels[get_cell(0, row)] = label;
        }
    }
    return labels;
}

}  // namespace

std::map<std::string, std::string> read_labels_file(const std::string& path) {
    const auto bytes = read_file(path);
    const std::string_view text = remove_byte_order_mark({bytes.data(), bytes.size()});
    return trim_whitespace(text).starts_with('{') ? parse_json_labels(text, path) : parse_csv_labels(text, path);
}

}  // namespace clearwood::cli
