#include "export/formats.hpp"

#include "core/errors.hpp"
#include "core/option_spelling.hpp"
#include "core/text.hpp"
#include "export/class_labels.hpp"
#include "render/diagram_export.hpp"

#include <clearwood/describe.hpp>
#include <clearwood/model_file.hpp>

#include <array>

namespace clearwood {
namespace {

struct FormatWriter {
    std::string_view name;
    std::string (*write)(const Model&, const ExportOptions&);
};

constexpr std::array format_writers{
    FormatWriter{"sql", to_sql},   FormatWriter{"python", to_python}, FormatWriter{"c", to_c},
    FormatWriter{"pmml", to_pmml}, FormatWriter{"onnx", to_onnx},     FormatWriter{"dot", to_dot},
    FormatWriter{"svg", to_svg},
};

}  // namespace

std::vector<std::string> export_formats() {
    std::vector<std::string> names(format_writers.size());
    std::ranges::transform(format_writers, names.begin(), &FormatWriter::name);
    return names;
}

std::string export_model(const Model& model, std::string_view format, const ExportOptions& options) {
    const auto* writer = std::ranges::find(format_writers, fold_case(format), &FormatWriter::name);
    if (writer == format_writers.end()) {
        throw_usage_error("unknown export format {}; {}", quote_string(format),
                          format_suggestion(format, export_formats()));
    }
    validate_format_options(writer->name, options);
    validate(model);
    ExportOptions resolved_options = options;
    resolved_options.integer_labels |= has_integer_labels(model.schema);
    return writer->write(model, resolved_options);
}

void validate_format_options(std::string_view format, const ExportOptions& options) {
    const bool is_diagram = format == "svg" || format == "dot";
    for (const auto& [name, is_ignored] :
         {std::pair{"nodes", !options.nodes.empty() && format != "sql"},
          std::pair{"orientation", options.orientation != "auto" && !is_diagram},
          std::pair{"labels", !options.labels.empty() && !is_diagram},
          std::pair{"title", !options.title.empty() && !is_diagram && format != "xlsx"}}) {
        if (is_ignored) {
            throw_usage_error("{} does not apply to the format {}", format_option(name), quote_string(format));
        }
    }
}

std::string make_unique_name(std::string name, const Schema& schema) {
    while (name == schema.target.name || std::ranges::contains(schema.inputs, name, &Field::name)) {
        name += '_';
    }
    return name;
}

std::vector<std::int32_t> get_used_input_indices(const Model& model) {
    const std::vector<bool> is_used = used_columns(model);
    std::vector<std::int32_t> columns;
    for (std::int32_t column = 0; column < std::ssize(is_used); ++column) {
        if (is_used[column]) {
            columns.push_back(column);
        }
    }
    return columns;
}

}  // namespace clearwood
